package ack

import (
	"slices"
	"testing"
	"time"

	"pooldeck/backend"
)

func (f *fixture) events(pool string) []backend.Event {
	f.Helper()
	events, err := f.Events(f.Context(), f.pool(pool))
	f.must(err)
	return events
}

func TestEventsSayWhoOnlyWhereESSDoes(t *testing.T) {
	inDemo(t, func(f *fixture) {
		by := func(pool string) []string {
			return backend.Map(f.events(pool), func(e backend.Event) string { return e.By })
		}
		f.equal(by("workers"), []string{"RAM identity 300800165472910001", "RAM identity 300800165472910001", ""})
		f.equal(slices.Compact(by("feed")), []string{""})
		f.can("DescribeScalingActivities", 200, `{"ScalingActivities":{"ScalingActivity":[{"TriggerSourceType":"Cms","TriggerSourceId":"asg-1_cpu"},
			{"TriggerSourceType":"Api","TriggerSourceId":234},{"TriggerSourceType":"APIs","TriggerSourceId":null},{"TriggerSourceType":"New","TriggerSourceId":"1"}]}}`)
		f.equal(by("api"), []string{"ESS alarm task asg-1_cpu", "RAM identity 234", "", ""})
	})
}

func TestEventsNameTheirTaskAndWhereReadingStopped(t *testing.T) {
	inDemo(t, func(f *fixture) {
		cutShort := func(pool string) (origins []string) {
			for _, event := range f.events(pool) {
				if event.OldestRead {
					origins = append(origins, event.Origin)
				}
			}
			return origins
		}
		sent := f.complete(f.resize("api", fixed(5)))
		for _, event := range f.events("api") {
			f.equal(event.Task == sent.Receipt.TaskID, event.Origin == "ACK")
		}
		f.equal(len(cutShort("api")), 0)
		for range eventsPerPage / 2 {
			f.complete(f.resize("api", fixed(5)))
		}
		f.equal(cutShort("api"), []string{"ACK"})
		time.Sleep(time.Hour)
		f.equal(cutShort("transcode"), []string{"ESS"})
	})
}
