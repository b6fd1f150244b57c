pub fn pages(items: u32, per_page: u32) -> u32 {
    items.div_ceil(per_page)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_pages() {
        assert_eq!(pages(20, 10), 2);
    }

    #[test]
    fn last_page() {
        assert_eq!(pages(21, 10), 3);
    }
}
