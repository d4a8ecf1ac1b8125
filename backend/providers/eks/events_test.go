package eks

import (
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

func whatAndWho(events []backend.Event) []string {
	return backend.Map(events, func(e backend.Event) string { return e.Summary + " | " + e.By })
}

func TestEventsSayNoMoreThanTheCause(t *testing.T) {
	const (
		at      = "At 2026-03-01T02:00:00Z "
		follows = "  At 2026-03-01T02:00:09Z an instance was taken out of service in response to a difference between desired and actual capacity, shrinking the capacity from 5 to 3."
		moves   = " changing the desired capacity from 5 to 3."
		leaves  = at + "an instance was taken out of service in response to "
	)
	for cause, want := range map[string][]string{
		at + "a user request update of AutoScalingGroup constraints to min: 1, max: 9, desired: 3" + moves + follows:    {"x | a user request", "desired 5 → 3 | a user request"},
		at + "a user request explicitly set group desired capacity" + moves + follows:                                   {"x | " + autoscalerOrUser, "desired 5 → 3 | " + autoscalerOrUser},
		at + "a monitor alarm a user request in state ALARM triggered policy CPU low $1" + moves + follows:              {"x | scaling policy CPU low $1", "desired 5 → 3 | scaling policy CPU low $1"},
		at + "instance i-1 was taken out of service in response to a user request, shrinking the capacity from 5 to 4.": {"x | " + autoscalerOrUser, "desired 5 → 4 | " + autoscalerOrUser},
		at + "a scheduled action update of AutoScalingGroup constraints to min: 1, max: 9, desired: 3" + moves + "  " + at + "the scheduled action evenings executed." + follows: {
			"x | scheduled action evenings", "desired 5 → 3 | scheduled action evenings",
		},
		leaves + "an ELB system health check failure.":        {"x | a health check"},
		leaves + "an EC2 Spot Instance interruption notice.":  {"x | a spot interruption"},
		leaves + "something that AWS has not thought of yet.": {"x | "},
		follows:                 {"x | "},
		"Scaled by the service": {"x | "},
		"":                      {"x | "},
	} {
		activity := scaling.Activity{Description: new("x"), Cause: &cause, StartTime: aws.Time(time.Date(2026, 3, 1, 2, 0, 9, 0, time.UTC))}
		equal(t, whatAndWho(eventsOf([]scaling.Activity{activity}, false)), want)
	}
}

// everyGroup lists a region's pools of both kinds.
func (f *fixture) everyGroup(region string) (pools []*backend.Pool) {
	clusters := must(f.Clusters(f.t.Context(), region))
	var all []backend.Pool
	for _, cluster := range clusters {
		all = append(all, must(f.Pools(f.t.Context(), cluster))...)
	}
	all = append(all, must(f.Provider.(amazon).Groups().GroupsOf(f.t.Context(), clusters))...)
	return backend.Map(all, func(pool backend.Pool) *backend.Pool { return &pool })
}

func TestTheDemosNightHasATeammateAnAutoscalerAndAHealthCheck(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		told := func(cluster, name string) []string {
			events := must(f.Provider.(backend.Historian).Events(t.Context(), f.pool(sim.Key{Region: "us-east-1", Cluster: cluster, Name: name})))
			return whatAndWho(slices.DeleteFunc(events, func(e backend.Event) bool { return time.Since(e.At) > 12*time.Hour }))
		}
		equal(t, told("payments", "api")[2:], []string{"desired 4 → 6 | a user request", "ConfigUpdate DesiredSize=6 | "})
		equal(t, told("analytics", "spark")[3:], []string{"desired 1 → 4 | " + autoscalerOrUser})
		replaced := told("analytics", "system")
		equal(t, len(replaced), 2)
		holds(t, replaced[0], "Launching", "| a health check")
		holds(t, replaced[1], "Terminating", "| a health check")
	})
}

func TestARegionsScalingIsEachPoolsOwnInAFewCalls(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		provider, since := f.Provider.(amazon), time.Now().Add(-12*time.Hour)
		f.cloud.Resize(sim.Key{Region: "eu-central-1", Cluster: "studio", Name: "asg:builds"}, 1, 5, 5)
		f.cloud.Autoscale(api, 9)
		for _, region := range f.cloud.Regions() {
			pools := f.everyGroup(region)
			f.seen("")
			byUID := must(provider.ScalingSince(t.Context(), pools, since))
			equal(t, len(f.seen("")), 1)
			equal(t, len(byUID) > 0, true)
			for _, pool := range pools {
				var historian backend.Historian = provider
				if pool.Kind == backend.SelfManaged {
					historian = provider.Groups().(selfManaged)
				}
				own := slices.DeleteFunc(must(historian.Events(t.Context(), *pool)), func(e backend.Event) bool { return e.At.Before(since) || e.Origin != scalingOrigin })
				equal(t, textOf(byUID[pool.UID]), textOf(own))
			}
		}

		pools := f.everyGroup(gpu.Region)
		f.cloud.ShortenPages(1)
		fails(t, errorOf(provider.ScalingSince(t.Context(), pools, since)), backend.KindUnsupported, "more than 30 scaling activities")
		equal(t, len(must(provider.ScalingSince(t.Context(), pools, time.Now().Add(-10*time.Minute)))), 1)
		pools[0].UID = "from an earlier run"
		fails(t, errorOf(provider.ScalingSince(t.Context(), pools, since)), backend.KindUnsupported, "has not been read")
	})
}

func TestEventsNameTheirUpdateAndWhereTheyStop(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		receipt := must(f.Apply(t.Context(), resize(backend.Scale, f.pool(gpu), sizes(1, 5, 8))))
		events := must(f.Provider.(backend.Historian).Events(t.Context(), f.pool(gpu)))
		equal(t, events[0].Task, receipt.TaskID)
		lacks(t, events, "OldestRead:true")
		time.Sleep(2 * time.Hour)
		events = must(f.Provider.(backend.Historian).Events(t.Context(), f.pool(gpu)))
		equal(t, slices.IndexFunc(events, func(e backend.Event) bool { return e.OldestRead }), pageSize-1)
	})
}
