package store

import (
	"fmt"
	"testing"
	"time"

	"pooldeck/backend"
)

func TestTheJournalIsPickedByTimeInAnyOrderAndZone(t *testing.T) {
	dir, since := t.TempDir(), time.Date(2026, 3, 30, 8, 0, 0, 500, time.UTC)
	east, west := time.FixedZone("", 14*60*60), time.FixedZone("", -11*60*60)
	s := open(t, dir)
	must(t, s.Begin([]Operation{
		{Pool: "a", At: since.Add(time.Hour).In(west)}, {Pool: "b", At: since.Add(-time.Hour).In(east)},
		{Pool: "a", At: since}, {Pool: "b", At: since.Add(-1)}, {Pool: "c"}, {Pool: "c"}, {Pool: "c"},
	}))
	execute(t, dir, `UPDATE operations SET body = '{ "actor": "x", "at": "2026-03-30T09:00:00Z"}' WHERE id = 5;
		UPDATE operations SET body = '{"at":"2020-01-01T00:00:00Z", is not decoded' WHERE id = 6`)
	for want, query := range map[string]Query{"[5 3 1]": {Since: since}, "[7 4 3]": {LastOfPool: true}} {
		operations, err := s.Operations(query)
		if got := fmt.Sprint(backend.Map(operations, func(o Operation) int64 { return o.ID })); got != want || err != nil {
			t.Errorf("%+v gives %s, %v; want %s", query, got, err, want)
		}
	}
}
