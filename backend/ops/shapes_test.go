package ops

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/record"
	"pooldeck/backend/store"
)

func limitsOf(pairs ...string) (limits backend.Limits) {
	for _, pair := range pairs {
		resource, quantity, _ := strings.Cut(pair, "=")
		limits = limits.With(resource, quantity)
	}
	return limits
}

func limitedTo(pairs ...string) backend.Sizes {
	return backend.Sizes{Mode: backend.Limited, Limits: limitsOf(pairs...)}
}

func fixedAt(n int) backend.Sizes {
	return backend.Sizes{Mode: backend.Fixed, Desired: backend.Known(n)}
}

func autoscaledIn(least, most int, autoscaler backend.Autoscaler) backend.Sizes {
	return backend.Sizes{Mode: backend.Autoscaled, Min: backend.Known(least), Max: backend.Known(most), Autoscaler: autoscaler}
}

func inVCPUs(least, desired, most int) backend.Sizes {
	return backend.Sizes{Mode: backend.Bounded, Min: backend.Known(least), Desired: backend.Known(desired), Max: backend.Known(most), Unit: "vCPU"}
}

var (
	zonalRules    = backend.SizeRules{Zones: 3, CanSwitch: true, SwitchesAlone: true}
	stopRules     = backend.SizeRules{CanSwitch: true, SwitchesAlone: true, StopHidesSize: true, CanStop: true}
	cannotStop    = backend.SizeRules{CanSwitch: true, SwitchesAlone: true, StopHidesSize: true}
	weightedRules = backend.SizeRules{ZeroesMax: true}
	perZone       = backend.Autoscaler{PerZone: true, Policy: "BALANCED"}
)

func shapedPool(sizes backend.Sizes, rules backend.SizeRules, nodes int) *backend.Pool {
	pool := &backend.Pool{UID: "uid", Spec: backend.Spec{Sizes: sizes}, State: backend.StateActive, Total: backend.Known(nodes)}
	pool.Source, pool.Cluster, pool.Pool = "cloud", "dev", "web"
	pool.Rules = backend.Rules{Sizes: rules, Memory: backend.MemoryTag, Actions: []backend.Action{backend.Scale, backend.Suspend, backend.Resume, backend.Cordon}}
	return pool
}

// reread is the pool with another spec, and with the record that a step kept, by way of its text.
func reread(t *testing.T, pool *backend.Pool, spec backend.Spec, nodes int, kept *backend.Record) *backend.Pool {
	t.Helper()
	next := *pool
	next.Spec, next.Total, next.Suspension = spec, backend.Known(nodes), nil
	next.WakesTo = backend.Count{}
	if kept != nil {
		stamped := *kept
		stamped.At = time.Unix(1766664000, 0)
		next.RecordText = record.Encode(stamped, pool.UID, 0)
		read, err := record.Decode(next.RecordText, pool.UID)
		if err != nil {
			t.Fatalf("%q: %v", next.RecordText, err)
		}
		next.Suspension = &backend.Suspension{Record: &read, InCloud: true, Holds: pool.Rules.Sizes.Holds(read, spec)}
	}
	return &next
}

func draftOf(pool *backend.Pool, action backend.Action) *Step {
	return Draft(pool, Request{Action: action})
}

func undoOf(step *Step, now *backend.Pool) *Step { return undoAfter(store.Succeeded, step, now) }

func undoAfter(outcome store.Outcome, step *Step, now *backend.Pool) *Step {
	operation := &store.Operation{ID: 1, Pool: store.KeyOf(now), Action: step.Action, Before: step.Before, After: step.After, Phase: store.Accepted, Outcome: outcome}
	request, _ := inverse(operation)
	return target{request: request, undoes: operation}.draft(now)
}

func verdictOn(step *Step) string {
	switch {
	case len(step.Refusals) > 0:
		return "refused: " + Explain(step.Refusals)
	case !step.Goes(nil):
		return fmt.Sprint("skipped: ", step.Skipped)
	}
	return step.Summary
}

func wantSizes(t *testing.T, what string, step *Step, want backend.Sizes) {
	t.Helper()
	if !step.Goes(nil) || step.After.Sizes != want {
		t.Errorf("%s: %s gives %+v, want %+v", what, verdictOn(step), step.After.Sizes, want)
	}
}

func TestEachShapeIsScaledAndUndone(t *testing.T) {
	limited := shapedPool(limitedTo("cpu=32", "memory=1Ti", "cpus=1"), backend.SizeRules{}, 3)
	zonal, zonalBounds := shapedPool(fixedAt(6), zonalRules, 6), shapedPool(autoscaledIn(3, 9, perZone), zonalRules, 6)
	weighted := shapedPool(inVCPUs(8, 16, 64), weightedRules, 2)
	for _, c := range []struct {
		pool   *backend.Pool
		resize backend.Resize
		want   string
	}{
		{limited, backend.Resize{Limits: limitsOf("cpu=64", "memory=")}, "cpu limit 32 → 64, memory limit 1Ti → none"},
		{limited, backend.Resize{Limits: limitsOf("nvidia.com/gpu=4")}, "nvidia.com/gpu limit none → 4"},
		{limited, backend.Resize{Limits: limitsOf("cpu=32")}, "skipped: it already has cpu limit 32, cpus limit 1, memory limit 1Ti"},
		{limited, backend.Resize{Limits: limitsOf("cpu=-1")}, "refused: a limit is never negative; give the whole quantity, a cut such as cpu=-25%, or cpu- to remove the limit"},
		{limited, backend.Resize{Limits: limitsOf("memroy=1Gi")}, `refused: "memroy" is not a resource; did you mean memory?`},
		{limited, backend.Resize{Limits: limitsOf("nvidia.com/gpus=1")}, `refused: "nvidia.com/gpus" is not a resource; did you mean nvidia.com/gpu?`},
		{limited, backend.Resize{Limits: limitsOf("memory=1GB")}, `refused: "1GB" is not a quantity of memory, such as 512Gi`},
		{limited, backend.Resize{Desired: Exactly(3)}, "refused: the pool is sized by limits, so it has no min, desired or max; use --limit"},
		{limited, backend.Resize{Autoscaling: backend.Off}, "refused: this pool has no autoscaling switch; leave out --autoscaling"},
		{zonal, backend.Resize{Limits: limitsOf("cpu=1")}, "refused: the pool has no limits; use --desired"},
		{zonal, backend.Resize{Desired: Exactly(9)}, "desired 6 → 9"},
		{zonal, backend.Resize{Desired: backend.Amount{N: 1, Given: true, Relative: true}}, "refused: desired 7 cannot be shared evenly by the pool's 3 zones; the nearest are 6 and 9"},
		{zonal, backend.Resize{Autoscaling: backend.On, Min: Exactly(1), Max: Exactly(10)}, "desired 6 → autoscaled, min 1, max 10"},
		{zonalBounds, backend.Resize{Max: Exactly(12)}, "max 9 → 12"},
		{zonalBounds, backend.Resize{Max: Exactly(10)}, "refused: max 10 cannot be shared evenly by the pool's 3 zones; the nearest are 9 and 12"},
		{zonalBounds, backend.Resize{Autoscaling: backend.Off}, "autoscaled, min 3, max 9 → desired 6"},
		{weighted, backend.Resize{Desired: backend.Amount{N: 8, Given: true, Relative: true}}, "desired 16 → 24 (in vCPUs)"},
		{shapedPool(fixedAt(2), stopRules, 2), backend.Resize{Desired: Exactly(3)}, "desired 2 → 3"},
	} {
		step := Draft(c.pool, Request{Action: backend.Scale, Resize: c.resize})
		if got := verdictOn(step); got != c.want {
			t.Errorf("%s: got %s, want %s", step.Command, got, c.want)
		}
		if step.Goes(nil) {
			wantSizes(t, "undo of "+step.Command, undoOf(step, reread(t, c.pool, step.After, 6, nil)), c.pool.Sizes)
		}
	}
	step := Draft(limited, Request{Action: backend.Scale, Resize: backend.Resize{Limits: limitsOf("memory=", "cpu=64", "cpus=")}})
	if !step.Goes(nil) || !strings.HasSuffix(step.Command, "web --limit cpu=64 --limit cpus- --limit memory-") {
		t.Errorf("%s: %s", step.Command, verdictOn(step))
	}
}

func TestEachShapeIsSuspendedResumedAndUndone(t *testing.T) {
	for name, c := range map[string]struct {
		pool    *backend.Pool
		asleep  backend.Sizes
		was     string
		wakesTo backend.Count
	}{
		"a cpu limit":     {shapedPool(limitedTo("cpu=1500m", "memory=1Ti"), backend.SizeRules{}, 6), limitedTo("cpu=0", "memory=1Ti"), "1500m cpu", backend.Count{}},
		"no limit":        {shapedPool(limitedTo(), backend.SizeRules{}, 6), limitedTo("cpu=0"), "any cpu", backend.Count{}},
		"a zonal count":   {shapedPool(fixedAt(6), zonalRules, 6), fixedAt(0), "6", backend.Count{}},
		"bounds per zone": {shapedPool(autoscaledIn(3, 9, perZone), zonalRules, 6), fixedAt(0), "6", backend.Known(6)},
		"total bounds":    {shapedPool(autoscaledIn(1, 5, backend.Autoscaler{}), zonalRules, 5), fixedAt(0), "5", backend.Known(3)},
		"weighted units":  {shapedPool(inVCPUs(8, 16, 64), weightedRules, 6), inVCPUs(0, 0, 0), "16 vCPUs", backend.Count{}},
		"unable to stop":  {shapedPool(autoscaledIn(1, 9, backend.Autoscaler{}), cannotStop, 6), fixedAt(0), "6", backend.Known(6)},
	} {
		suspend := draftOf(c.pool, backend.Suspend)
		wantSizes(t, name, suspend, c.asleep)
		asleep := reread(t, c.pool, suspend.After, 0, suspend.remembered)
		if suspend.leaving() != c.pool.Total.N || !asleep.Suspended() || asleep.Halfway() || asleep.SeenAwake() || recordOf(asleep).Was() != c.was {
			t.Errorf("%s: %d nodes leave, and then %+v, was %s", name, suspend.leaving(), asleep.Suspension, recordOf(asleep).Was())
		}
		if got := verdictOn(draftOf(asleep, backend.Suspend)); got != "skipped: it is already suspended" {
			t.Errorf("%s, again: %s", name, got)
		}
		resume := draftOf(asleep, backend.Resume)
		wantSizes(t, name+", resumed", resume, c.pool.Sizes)
		wantSizes(t, name+", undone", undoOf(suspend, asleep), c.pool.Sizes)
		awake := reread(t, c.pool, resume.After, 6, suspend.remembered)
		if !resume.forgets || resume.After.WakesTo != c.wakesTo || !awake.SeenAwake() {
			t.Errorf("%s wakes to %s, and then has %+v", name, resume.After.WakesTo, awake.Suspension)
		}
		wantSizes(t, name+", resume undone", undoOf(resume, awake), c.asleep)
	}
}

func TestAResumeRestoresTheCPULimitAlone(t *testing.T) {
	pool := shapedPool(limitedTo("memory=1Ti"), backend.SizeRules{}, 3)
	edited := backend.Spec{Sizes: limitedTo("cpu=0", "nodes=5")}
	wantSizes(t, "resume", draftOf(reread(t, pool, edited, 0, draftOf(pool, backend.Suspend).remembered), backend.Resume), limitedTo("nodes=5"))
	if got := verdictOn(draftOf(reread(t, pool, edited, 0, nil), backend.Resume)); got != "refused: the pool has no suspend record; give the sizes with --limit" {
		t.Error(got)
	}
	if got := resumeCommand(pool, limitedTo()); !strings.HasSuffix(got, "web --limit cpu-") {
		t.Error(got)
	}
}

func TestAPoolHalfwayKeepsItsRecord(t *testing.T) {
	for name, c := range map[string]struct {
		pool    *backend.Pool
		halfway backend.Sizes
	}{
		"autoscaling off":    {shapedPool(autoscaledIn(3, 12, perZone), zonalRules, 6), fixedAt(6)},
		"grown meanwhile":    {shapedPool(autoscaledIn(3, 12, perZone), zonalRules, 6), fixedAt(9)},
		"nodes not yet gone": {shapedPool(limitedTo("cpu=64"), backend.SizeRules{}, 6), limitedTo("cpu=0")},
	} {
		suspend := draftOf(c.pool, backend.Suspend)
		halfway := reread(t, c.pool, backend.Spec{Sizes: c.halfway}, 6, suspend.remembered)
		again, resume := draftOf(halfway, backend.Suspend), draftOf(halfway, backend.Resume)
		wantSizes(t, name, again, suspend.After.Sizes)
		wantSizes(t, name+", resumed", resume, c.pool.Sizes)
		wantSizes(t, name+", undone", undoAfter(store.Failed, suspend, halfway), c.pool.Sizes)
		if !halfway.Halfway() || halfway.SeenAwake() || *again.remembered != *recordOf(halfway) || resume.After.WakesTo != c.halfway.Desired {
			t.Errorf("%s: remembers %+v, and wakes to %s", name, again.remembered, resume.After.WakesTo)
		}
	}
	// Where one write does both, the same sizes are somebody's choice.
	pool := shapedPool(autoscaledIn(1, 9, backend.Autoscaler{}), backend.SizeRules{LeastMin: 1, CanSwitch: true}, 6)
	changed := reread(t, pool, backend.Spec{Sizes: fixedAt(6)}, 6, draftOf(pool, backend.Suspend).remembered)
	if changed.Suspended() || draftOf(changed, backend.Suspend).remembered.Sizes != fixedAt(6) {
		t.Errorf("a stale record holds: %+v", changed.Suspension)
	}
}

func TestACountThatNoWriteLeavesIsNotHalfway(t *testing.T) {
	pool := shapedPool(autoscaledIn(3, 9, perZone), zonalRules, 6)
	suspend := draftOf(pool, backend.Suspend)
	larger := reread(t, pool, backend.Spec{Sizes: fixedAt(12)}, 12, suspend.remembered)
	if resume := draftOf(larger, backend.Resume); !resume.Skips() || draftOf(larger, backend.Suspend).remembered.Sizes != fixedAt(12) {
		t.Errorf("a stale record holds: %s", verdictOn(resume))
	}
	// A smaller one cannot be told from half-way, but by the journal of a suspend that ended well.
	smaller := reread(t, pool, backend.Spec{Sizes: fixedAt(3)}, 3, suspend.remembered)
	if got := fmt.Sprint(draftOf(smaller, backend.Resume).Warnings); !strings.Contains(got, "so this uses its saved sizes (autoscaled, min 3, max 9, by") {
		t.Error(got)
	}
	if got := verdictOn(undoOf(suspend, smaller)); got != "refused: the pool has changed since operation 1: desired 0 → 3 (--force=drift overrides this)" {
		t.Error(got)
	}
}

func TestAResumeWithoutARecordFinishesItsTwoWrites(t *testing.T) {
	request := Request{Action: backend.Resume, Resize: backend.Resize{Autoscaling: backend.On, Min: Exactly(4), Max: Exactly(5)}}
	for _, count := range []int{0, 6} {
		step := Draft(shapedPool(fixedAt(count), zonalRules, count), request)
		wantSizes(t, fmt.Sprint("from ", count), step, autoscaledIn(4, 5, backend.Autoscaler{}))
		if !step.After.WakesTo.Is(6) {
			t.Errorf("from %d it wakes to %s, and three zones make 6 the least that meets its min", count, step.After.WakesTo)
		}
	}
	if got := verdictOn(Draft(shapedPool(fixedAt(9), zonalRules, 9), request)); got != "skipped: it is not suspended, and a resume never shrinks a pool" {
		t.Error(got)
	}
}

func TestAnOfferFitsThePoolAsItIsNow(t *testing.T) {
	limited := shapedPool(limitedTo("cpu=64", "memory=1Ti"), backend.SizeRules{}, 3)
	suspend := draftOf(limited, backend.Suspend)
	stale := reread(t, limited, suspend.After, 0, suspend.remembered)
	stale.Suspension.Holds = false
	form := SizeForm{From: draftOf(stale, backend.Resume).Offer.Sizes}
	resize := backend.ResizeTo(form.Read(nil).All, stale.Sizes)
	wantSizes(t, "the form, as it opens", Draft(stale, Request{Action: backend.Resume, Resize: resize}), limited.Sizes)

	weighted := shapedPool(inVCPUs(8, 16, 64), weightedRules, 2)
	suspend = draftOf(weighted, backend.Suspend)
	suspend.After.Sizes.Unit = ""
	resume := draftOf(reread(t, weighted, suspend.After, 0, suspend.remembered), backend.Resume)
	if got := verdictOn(resume); resume.Offer != nil || got != "refused: the pool's suspend record is stale: its sizes were changed after the suspend; give the sizes with --min, --desired and --max" {
		t.Errorf("vCPUs are offered as nodes: %s", got)
	}
}

func TestALimitOfZeroWithNodesIsNotASuspend(t *testing.T) {
	for nodes, want := range map[int]string{0: "skipped: it is already at zero", 3: "refused: the pool has cpu limit 0, which removes none of its 3 nodes"} {
		if got := verdictOn(draftOf(shapedPool(limitedTo("cpu=0"), backend.SizeRules{}, nodes), backend.Suspend)); !strings.HasPrefix(got, want) {
			t.Error(got)
		}
	}
	if got := verdictOn(draftOf(shapedPool(inVCPUs(0, 0, 0), weightedRules, 3), backend.Suspend)); got != "skipped: it is already at zero" {
		t.Error(got)
	}
}

func TestZonesThatAreUnevenOrHaveChanged(t *testing.T) {
	pool := shapedPool(fixedAt(7), zonalRules, 7)
	suspend := draftOf(pool, backend.Suspend)
	asleep := reread(t, pool, suspend.After, 0, suspend.remembered)
	wantSizes(t, "uneven", draftOf(asleep, backend.Resume), fixedAt(9))
	asleep.Rules.Sizes.Zones = 2
	if got := verdictOn(draftOf(asleep, backend.Resume)); !strings.HasSuffix(got, "2 zones; the nearest are 8 and 10") {
		t.Error(got)
	}
}

func TestAStopThatHidesTheSize(t *testing.T) {
	for _, sizes := range []backend.Sizes{fixedAt(2), autoscaledIn(1, 5, backend.Autoscaler{})} {
		pool := shapedPool(sizes, stopRules, 2)
		suspend := draftOf(pool, backend.Suspend)
		stopped := reread(t, pool, suspend.After, 0, suspend.remembered)
		if !suspend.After.Asleep || !stopped.Suspension.Holds || !stopped.AtZero() || stopped.Sizes.Max != sizes.Max || recordOf(stopped).Was() != "2" {
			t.Errorf("%s is stopped as %+v, with %+v", sizes, stopped.Spec, recordOf(stopped))
		}
		for _, resume := range []*Step{draftOf(stopped, backend.Resume), undoOf(suspend, stopped)} {
			if verdictOn(resume) != "suspended → running" || !resume.forgets || !pool.ShowsResize(resume.Before, resume.After) || stopped.ShowsResize(resume.Before, resume.After) {
				t.Errorf("%s: %s, to %+v", sizes, verdictOn(resume), resume.After)
			}
			wantSizes(t, "resume undone", undoOf(resume, pool), suspend.After.Sizes)
		}
		if got := verdictOn(Draft(stopped, Request{Action: backend.Scale, Resize: backend.Resize{Desired: Exactly(4)}})); !strings.Contains(got, "resume it without sizes") {
			t.Error(got)
		}
		if started := reread(t, pool, backend.Spec{Sizes: fixedAt(0)}, 0, suspend.remembered); started.Suspended() {
			t.Error("a stop's record holds for a pool that was started, and then emptied")
		}
	}
	// The cloud would restore only the zero of a pool that was emptied first.
	pool := shapedPool(fixedAt(2), cannotStop, 2)
	both := reread(t, pool, backend.Spec{Sizes: fixedAt(0), Asleep: true}, 0, draftOf(pool, backend.Suspend).remembered)
	if resume := draftOf(both, backend.Resume); !resume.Goes(nil) || resume.forgets {
		t.Errorf("%s, forgets %t", verdictOn(resume), resume.forgets)
	}
	if got := fmt.Sprint(draftOf(both, backend.Resume).Warnings); !strings.Contains(got, "starts with no nodes. A second resume restores its saved sizes (desired 2,") {
		t.Error(got)
	}
}

func TestUnitsAndLimitsAreNeverTakenForNodes(t *testing.T) {
	weighted := shapedPool(inVCPUs(2, 16, 64), weightedRules, 8)
	weighted.Units = backend.Known(16)
	limited := shapedPool(limitedTo("cpu=64"), backend.SizeRules{}, 8)
	for pool, resize := range map[*backend.Pool]backend.Resize{weighted: {Desired: Exactly(4)}, limited: {Limits: limitsOf("cpu=0")}} {
		step := Draft(pool, Request{Action: backend.Scale, Resize: resize})
		totals := (&Plan{Steps: []*Step{step}}).Totals(nil)
		if pool.Wanted().Known || pool.LeastNodes().Known || step.leaving() != 0 || totals.NodesBefore != 8 || totals.NodesAfter != 8 {
			t.Errorf("%s wants %s nodes; %d leave: %s", pool.Sizes, pool.Wanted(), step.leaving(), totals)
		}
		if warned := strings.Contains(fmt.Sprint(step.Warnings), "The cloud removes nodes,"); warned != (pool == weighted) {
			t.Errorf("%s: %v", pool.Sizes, step.Warnings)
		}
	}
}

func TestTheSizeFormOfEachShape(t *testing.T) {
	bounded := backend.Sizes{Mode: backend.Bounded, Min: backend.Known(2), Desired: backend.Known(4), Max: backend.Known(6)}
	for _, c := range []struct {
		form         SizeForm
		typed        map[string]string
		shown, flags string
	}{
		{SizeForm{From: bounded}, nil, "Desired=4 Min=2 Max=6", ""},
		{SizeForm{From: bounded}, map[string]string{DesiredField: "8"}, "Desired=8<4 Min=2 Max=8<6!", "--desired 8 --max 8"},
		{SizeForm{From: bounded}, map[string]string{MaxField: "1"}, "Desired=1<4! Min=1<2! Max=1<6", "--min 1 --max 1"},
		{SizeForm{From: bounded}, map[string]string{MinField: " "}, "Desired=4 Min=<2 Max=6", "fill in min"},
		{SizeForm{fixedAt(6), zonalRules}, nil, "Desired=6(in all, over 3 zones) Autoscaling=off", ""},
		{SizeForm{fixedAt(6), zonalRules}, map[string]string{AutoscalingField: "on", MinField: "1", MaxField: "4"}, "Min=1 Max=4 Autoscaling=on", "--autoscaling on --min 1 --max 4"},
		{SizeForm{From: inVCPUs(8, 8, 8)}, nil, "Desired=8(in vCPUs, not nodes) Min=8(in vCPUs, not nodes) Max=8(in vCPUs, not nodes)", ""},
		{
			SizeForm{From: limitedTo("memory=1Ti")}, map[string]string{"cpu limit": "64", "memory limit": ""},
			"cpu limit=64<none(empty for no limit) memory limit=<1Ti(empty for no limit)", "--limit cpu=64 --limit memory-",
		},
	} {
		reading := c.form.Read(c.typed)
		var shown []string
		for _, field := range reading.Fields {
			text := field.Label + "=" + field.Value + strings.TrimSuffix("<"+field.Was, "<") + map[bool]string{true: "!"}[field.Moved] + strings.TrimSuffix("("+field.Hint+")", "()")
			if field.Applies {
				shown = append(shown, text)
			}
		}
		flags := strings.Join(reading.Changed.Flags(), " ")
		if reading.Err != nil {
			flags = reading.Err.Error()
		}
		if got := strings.Join(shown, " "); got != c.shown || flags != c.flags {
			t.Errorf("%s with %v shows %s, and asks for %q", c.form.From, c.typed, got, flags)
		}
	}
	zonal, odd := SizeForm{fixedAt(6), zonalRules}, SizeForm{fixedAt(3), backend.SizeRules{Only: []int{1, 3, 5, 7}}}
	got := fmt.Sprint([]string{
		zonal.Step(DesiredField, "6", 1), zonal.Step(DesiredField, "7", -1), zonal.Step(DesiredField, "", -1), zonal.Step(MinField, "1", 1),
		odd.Step(DesiredField, "3", 1), odd.Step(DesiredField, "7", 1), odd.Step(DesiredField, "x", 1),
	})
	if got != "[9 6 0 2 5 7 x]" {
		t.Error(got)
	}
}
