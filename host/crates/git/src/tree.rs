//! Paths within stored trees. Nothing here reads the working tree, so no path or link leads out of it.

use std::collections::BTreeMap;

use anyhow::Result;
use gitreins_core::change::{Changed, Kind};

use super::objects::{Objects, TreeEntry, path_text};

/// Links followed in one look-up, as on Linux.
const MAX_LINKS: usize = 40;

fn joined(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() { name.to_vec() } else { [folder, name].join(&b'/') }
}

impl Objects {
    /// The entry at `path`. Links on the way are followed, and a final one if `follow` is set.
    pub fn find(&self, tree: &str, path: &str, follow: bool) -> Result<Option<TreeEntry>> {
        if path.starts_with('/') {
            return Ok(None);
        }
        let mut trail = vec![TreeEntry { name: Vec::new(), mode: TreeEntry::DIRECTORY_MODE, id: tree.into() }];
        let mut ahead: Vec<String> = path.rsplit('/').map(String::from).collect();
        let mut links = 0;
        while let Some(name) = ahead.pop() {
            let Some(folder) = trail.last().filter(|entry| entry.kind() == Kind::Directory) else {
                if name.is_empty() { continue } else { return Ok(None) }
            };
            match name.as_str() {
                "" | "." => continue,
                ".." => {
                    trail.pop();
                    continue;
                }
                _ => {}
            }
            let entries = self.tree(&folder.id)?;
            let named =
                |entry: &&TreeEntry| entry.name == name.as_bytes() || (name.contains('\\') && entry.path() == name);
            let Some(entry) = entries.iter().find(named) else { return Ok(None) };
            if entry.kind() == Kind::Symlink && (follow || !ahead.is_empty()) {
                let target = path_text(&self.require(&entry.id)?.bytes.unwrap_or_default());
                links += 1;
                if links > MAX_LINKS || target.starts_with('/') {
                    return Ok(None);
                }
                ahead.extend(target.rsplit('/').map(String::from));
            } else {
                trail.push(entry.clone());
            }
        }
        Ok(trail.pop())
    }

    /// Every entry but folders, with its whole path, in git's order.
    pub fn files(&self, tree: &str) -> Result<Vec<TreeEntry>> {
        let mut files = Vec::new();
        let mut ahead = vec![TreeEntry { name: Vec::new(), mode: TreeEntry::DIRECTORY_MODE, id: tree.into() }];
        while let Some(entry) = ahead.pop() {
            if entry.kind() == Kind::Directory {
                let inner = self.tree(&entry.id)?;
                let with_path =
                    |child: &TreeEntry| TreeEntry { name: joined(&entry.name, &child.name), ..child.clone() };
                ahead.extend(inner.iter().rev().map(with_path));
            } else {
                files.push(entry);
            }
        }
        Ok(files)
    }

    /// The paths that differ, in git's order. Folders that are the same are never opened.
    pub fn changes(&self, old: &str, new: &str) -> Result<Vec<Changed>> {
        let mut changed = BTreeMap::new();
        let mut ahead = vec![(Vec::new(), [Some(old.to_owned()), Some(new.to_owned())])];
        while let Some((folder, trees)) = ahead.pop() {
            let mut pairs: BTreeMap<(Vec<u8>, bool), [Option<TreeEntry>; 2]> = BTreeMap::new();
            for (side, tree) in trees.iter().enumerate() {
                let Some(tree) = tree else { continue };
                for entry in self.tree(tree)?.iter() {
                    let key = (entry.name.clone(), entry.kind() == Kind::Directory);
                    pairs.entry(key).or_default()[side] = Some(entry.clone());
                }
            }
            for ((name, is_folder), pair) in pairs.into_iter().filter(|(_, [old, new])| old != new) {
                let path = joined(&folder, &name);
                match pair {
                    pair if is_folder => ahead.push((path, pair.map(|entry| entry.map(|entry| entry.id)))),
                    [None, _] => drop(changed.insert(path, "added")),
                    [_, None] => drop(changed.insert(path, "deleted")),
                    _ => drop(changed.insert(path, "modified")),
                }
            }
        }
        Ok(changed.into_iter().map(|(path, kind)| Changed { path: path_text(&path), kind }).collect())
    }

    /// `tree` without the entries whose paths fit `pattern`, which has a test for each name on the way. A folder that
    /// this leaves empty goes too.
    pub fn without(&self, tree: &str, pattern: &[&dyn Fn(&TreeEntry) -> bool]) -> Result<String> {
        let Some((fits, rest)) = pattern.split_first() else { return Ok(tree.into()) };
        let (entries, empty) = (self.tree(tree)?, super::objects::empty_tree(tree));
        let mut kept = Vec::with_capacity(entries.len());
        for entry in entries.iter() {
            match fits(entry) {
                true if rest.is_empty() => {}
                true if entry.kind() == Kind::Directory => {
                    let id = self.without(&entry.id, rest)?;
                    kept.extend((id != empty).then(|| TreeEntry { id, ..entry.clone() }));
                }
                _ => kept.push(entry.clone()),
            }
        }
        match &kept[..] {
            [] => Ok(empty.into()),
            kept if *kept == *entries => Ok(tree.into()),
            kept => self.write_tree(kept),
        }
    }
}
