package fleet

import (
	"slices"
	"time"

	"pooldeck/backend"
)

// together is how far apart two accounts of one change may be dated.
const together = 2 * time.Minute

// Brief takes entries newest first, and makes one short entry of one change.
// It leaves out what a cloud did, without failing, to carry out a change that has its own.
func Brief(entries []Entry) []Entry {
	type marks struct{ resizes, tasks, records []*Entry }
	byPool := map[*backend.Pool]marks{}
	for i := range entries {
		entry := &entries[i]
		if entry.Operation != nil || entry.Failed {
			continue
		}
		of := byPool[entry.Pool]
		switch {
		case entry.From == FromRecord:
			of.records = append(of.records, entry)
		case entry.Desired.Known:
			of.resizes = append(of.resizes, entry)
		case entry.Task != "":
			of.tasks = append(of.tasks, entry)
		}
		byPool[entry.Pool] = of
	}

	kept := make([]Entry, 0, len(entries))
	for i, entry := range entries {
		if entry.From != FromCloud || entry.Failed {
			kept = append(kept, entry)
			continue
		}
		of := byPool[entry.Pool]
		near := func(other *Entry) bool { return other.At.Sub(entry.At).Abs() <= together }
		var told bool
		switch {
		case entry.Operation != nil:
			told = true
		case entry.Desired.Known:
			told, entry.Detail = entry.Desired.Is(0) && slices.ContainsFunc(of.records, near), ""
			if task := askerOf(&entries[i], of.tasks); task != nil {
				entry.Detail = task.Summary // it may have changed more
			}
		case entry.Task != "":
			told = slices.ContainsFunc(of.resizes, func(resize *Entry) bool { return near(resize) && askerOf(resize, of.tasks) == &entries[i] }) ||
				entry.Asked.Is(0) && slices.ContainsFunc(of.records, near) ||
				of.tasks[slices.IndexFunc(of.tasks, func(latest *Entry) bool { return latest.Task == entry.Task })] != &entries[i]
		default:
			told = slices.ContainsFunc(of.resizes, func(resize *Entry) bool { return resize.At.Equal(entry.Follows) })
		}
		if !told {
			kept = append(kept, entry)
		}
	}
	return kept
}

// askerOf finds the task that asked for a change of size, or nil.
func askerOf(resize *Entry, tasks []*Entry) (nearest *Entry) {
	least := together
	for _, task := range tasks {
		if apart := task.At.Sub(resize.At).Abs(); task.Asked == resize.Desired && apart <= least {
			nearest, least = task, apart
		}
	}
	return nearest
}
