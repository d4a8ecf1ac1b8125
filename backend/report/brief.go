package report

import (
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

const (
	// together is how far apart two accounts of one change may be dated.
	together = 2 * time.Minute
	// carriedOutIn is how long after a change of size its machines may come or go.
	carriedOutIn = 30 * time.Minute
)

// brief makes one short entry of one change. It leaves out what a cloud did, without failing, to carry out a change that has its own.
func brief(entries []fleet.Entry) []fleet.Entry {
	type marks struct{ resizes, tasks, records []*fleet.Entry }
	byPool := map[*backend.Pool]marks{}
	for i := range entries {
		entry := &entries[i]
		if entry.From == fleet.FromJournal || entry.Failed {
			continue
		}
		of := byPool[entry.Pool]
		switch {
		case entry.From == fleet.FromRecord:
			of.records = append(of.records, entry)
		case entry.Desired.Known:
			of.resizes = append(of.resizes, entry)
		case entry.Task != "":
			of.tasks = append(of.tasks, entry)
		}
		byPool[entry.Pool] = of
	}

	kept := make([]fleet.Entry, 0, len(entries))
	for _, entry := range entries {
		if entry.From != fleet.FromCloud || entry.Failed {
			kept = append(kept, entry)
			continue
		}
		of := byPool[entry.Pool]
		near := func(other *fleet.Entry) bool { return other.At.Sub(entry.At).Abs() <= together }
		var told bool
		switch {
		case entry.Operation != nil:
			told = true
		case entry.Desired.Known:
			told, entry.Detail = entry.Desired.N == 0 && slices.ContainsFunc(of.records, near), ""
			// The update that asked for it may have changed more.
			for _, task := range of.tasks {
				if near(task) {
					entry.Detail = dotted(entry.Detail, task.Summary)
				}
			}
		case entry.Task != "":
			told = slices.ContainsFunc(of.resizes, near) || slices.ContainsFunc(of.records, near) ||
				slices.ContainsFunc(of.tasks, func(later *fleet.Entry) bool { return later.Task == entry.Task && later.At.After(entry.At) })
		default:
			told = slices.ContainsFunc(of.resizes, func(resize *fleet.Entry) bool {
				return resize.By == entry.By && !entry.At.Before(resize.At) && entry.At.Sub(resize.At) <= carriedOutIn
			})
		}
		if !told {
			kept = append(kept, entry)
		}
	}
	return kept
}
