package spawn

// Map is [Each] for work that has a result. The results keep the items' order.
func Map[Item, Result any](items []Item, limit int, work func(Item) Result) []Result {
	results, indexes := make([]Result, len(items)), make([]int, len(items))
	for i := range indexes {
		indexes[i] = i
	}
	Each(indexes, limit, func(i int) { results[i] = work(items[i]) })
	return results
}
