package pages

func Count(items, perPage int) int {
	return (items + perPage - 1) / perPage
}
