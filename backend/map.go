package backend

// Map converts each item. Its result is never nil, so that JSON shows an empty list as [].
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
