package ops_test

import (
	"strings"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/ops"
)

func TestAClonesNameIsCheckedBeforeItReachesThePlan(t *testing.T) {
	bad := []string{"a\tb", "<b>x", "web 2", "web.2", "-web", "web_", "пул", "other:web", strings.Repeat("w", 64)}
	withFixture(t, func(f *fixture) {
		for original, names := range map[string]struct{ good, bad string }{
			apps:                         {"Apps_2", "apps/2"},
			"msk/ru-msk/billing/general": {"General_2", "general/2"},
			runners:                      {"runners-2", "Runners_2"},
			"mgmt/eu-central-1/team-ml:research/team-ml:research-training": {"team-ml:spare", "team-ml:Spare"},
		} {
			clone := func(name string) *ops.Plan {
				return f.Plan(ops.Request{Action: backend.Clone, Names: []string{original}, Copy: ops.Copy{Name: name}})
			}
			if step := clone(names.good).Steps[0]; !step.Goes(nil) || step.Ref.Pool != names.good {
				t.Errorf("%s as %s: %s %v", original, names.good, step.Ref.Pool, step.Refusals)
			}
			for _, name := range append(bad, names.bad) {
				plan := clone(name)
				f.wantRefusal(plan, "cannot name a pool here; use 1 to 63")
				if step := plan.Steps[0]; step.New != nil || strings.Contains(step.Summary+step.Ref.String(), name) {
					t.Errorf("%q reached the plan: %s, %s", name, step.Ref, step.Summary)
				}
			}
		}
	}, "k2", "crossplane")
}
