package ops

import (
	"reflect"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/backend/record"
	"pooldeck/backend/store"
)

var sentAt = time.Date(2026, 1, 5, 8, 0, 0, 0, time.UTC)

func boundedSpec(least, desired, most int) backend.Spec {
	return backend.Spec{Sizes: backend.Sizes{Mode: backend.Bounded, Min: backend.Known(least), Desired: backend.Known(desired), Max: backend.Known(most)}}
}

// lookAtGrowth is ten minutes after an accepted scale from 3 nodes to 5, which is complete.
func lookAtGrowth() look {
	op := &store.Operation{ID: 7, Action: backend.Scale, Phase: store.Accepted, SentAt: sentAt, Before: boundedSpec(1, 3, 8), After: boundedSpec(1, 5, 8)}
	five := backend.Known(5)
	pool := &backend.Pool{
		Spec: op.After, State: backend.StateActive, Machines: five, Total: five, Ready: five, ReadyFrom: backend.ByCluster,
		Inside: &backend.ClusterFacts{}, NodeLabels: map[string]string{"pool": "web"}, Rules: backend.Rules{Actions: []backend.Action{backend.Cordon}},
	}
	return look{op: op, now: sentAt.Add(10 * time.Minute), watchState: watchState{task: backend.Task{State: backend.TaskDone}, pool: pool}}
}

func (l *look) absentFor(length time.Duration) {
	l.pool.Spec, l.absentSince = l.op.Before, l.now.Add(-length)
}

// weighs makes it a scale in weighted units, of which the pool has some present.
func (l *look) weighs(before, after, present int) {
	l.op.Before.Sizes, l.op.After.Sizes = inVCPUs(0, before, 64), inVCPUs(0, after, 64)
	l.pool.Spec, l.pool.Units = l.op.After, backend.Known(present)
}

func TestAssessWrite(t *testing.T) {
	four, unseen := backend.Known(4), backend.Task{State: backend.TaskUnseen}
	twoSteps := []backend.WriteStep{{After: boundedSpec(2, 3, 8)}, {}}
	for name, test := range map[string]struct {
		edit    func(*look)
		outcome store.Outcome
		reason  reason
	}{
		"complete":             {func(*look) {}, store.Succeeded, verbatim.with("5 machines · 5 Ready")},
		"the task still runs":  {func(l *look) { l.task.State = backend.TaskRunning }, store.Running, cloudApplying},
		"the task failed":      {func(l *look) { l.task.State = backend.TaskFailed }, store.Failed, taskFailedMutely},
		"a node is not Ready":  {func(l *look) { l.pool.Ready = four }, store.Running, verbatim.with("5 machines · 4 Ready · 1 joining")},
		"it was down before":   {func(l *look) { l.pool.Ready, l.op.Down, l.pool.Inside.Down = four, []string{"i-1"}, []string{"i-1"} }, store.Succeeded, verbatim.with("5 machines · 4 Ready · 1 down beforehand")},
		"the cluster stopped":  {func(l *look) { l.pool.Inside, l.op.ClusterAnswered = nil, true }, store.Running, awaitingCluster.with(clusterUnheard{})},
		"nodes outlive it":     {func(l *look) { l.op.After, l.pool.Spec = boundedSpec(1, 2, 8), boundedSpec(1, 2, 8) }, store.Running, nodesToGo.with("3 nodes")},
		"not shown yet":        {func(l *look) { l.absentFor(readBackGrace - 1) }, store.Running, awaitingReadBack},
		"never shown":          {func(l *look) { l.absentFor(readBackGrace) }, store.Failed, notShown},
		"lost, within grace":   {func(l *look) { l.absentFor(lostGrace - 1); l.op.Phase, l.task = store.Sending, unseen }, store.Running, awaitingReadBack},
		"lost for good":        {func(l *look) { l.absentFor(lostGrace); l.op.Phase, l.task = store.Sending, unseen }, store.Failed, neverAnswered},
		"absent, seen late":    {func(l *look) { l.pool.Spec, l.late = l.op.Before, true }, store.Unknown, mayHaveChanged.with("desired 5 → 3")},
		"shown, then reverted": {func(l *look) { l.absentFor(time.Hour); l.landed = true }, store.Failed, changedMeanwhile.with("desired 5 → 3")},
		"overtaken": {func(l *look) {
			l.absentFor(0)
			l.recent = []store.Operation{{ID: 8, Action: backend.Suspend, Phase: store.Sending, SentAt: sentAt}}
		}, store.Unknown, overtaken.with(8)},
		"killed, and a later write did the same": {func(l *look) {
			l.op.Phase, l.task, l.late = store.Sending, unseen, true
			l.recent = []store.Operation{{ID: 8, Action: backend.Scale, Phase: store.Accepted, SentAt: sentAt.Add(time.Minute)}}
		}, store.Unknown, overtaken.with(8)},
		"killed, and it landed": {func(l *look) { l.op.Phase, l.task, l.late = store.Sending, unseen, true }, store.Succeeded, verbatim.with("5 machines · 5 Ready")},
		"the pool is gone":      {func(l *look) { l.pool = nil }, store.Failed, poolDeleted},
		"deleted":               {func(l *look) { l.pool, l.op.Action = nil, backend.Delete }, store.Succeeded, nil},
		"a clone, late, gone":   {func(l *look) { l.pool, l.op.Action, l.late = nil, backend.Clone, true }, store.Unknown, newPoolGone},
		"a redeploy's no task":  {func(l *look) { l.op.Action, l.task = backend.Redeploy, unseen }, store.Unknown, noTask.with(backend.Redeploy)},
		"an early step is done": {func(l *look) { l.op.Steps, l.pool.Spec = twoSteps, twoSteps[0].After }, store.Succeeded, nil},
		"its task still runs": {func(l *look) {
			l.op.Steps, l.pool.Spec, l.task = twoSteps, twoSteps[0].After, backend.Task{State: backend.TaskRunning, Detail: "waiting for the controller"}
		}, store.Running, verbatim.with("waiting for the controller")},
		"it never shows": {func(l *look) { l.absentFor(lostGrace); l.op.Steps = twoSteps }, store.Failed, stepNotShown},
		"a native stop": {func(l *look) {
			l.op.Action, l.op.After.Asleep, l.pool.Asleep, l.pool.State = backend.Suspend, true, true, backend.StateSuspended
		}, store.Succeeded, nil},
		"a start, to the size that the stop hid": {func(l *look) {
			l.op.Action, l.op.Before.Asleep, l.op.After.Sizes.Desired, l.pool.Ready = backend.Resume, true, backend.Count{}, four
		}, store.Running, verbatim.with("5 machines · 4 Ready · 1 joining")},
		"a limit of 0, with nodes left": {func(l *look) {
			closed := backend.Spec{Sizes: backend.Sizes{Mode: backend.Limited, Limits: backend.Limits("").With(backend.CPU, "0")}}
			l.op.Action, l.op.Before, l.op.After, l.pool.Spec = backend.Suspend, closed, closed, closed
		}, store.Running, nodesToGo.with("5 nodes")},
		"too few weighted units": {func(l *look) { l.weighs(8, 20, 16) }, store.Running, awaitingUnits.with(backend.Known(16))},
		"units that cannot come": {func(l *look) {
			l.weighs(8, 20, 16)
			l.pool.Issues = []backend.Issue{{Severity: backend.HealthFailing, Message: "no capacity", Since: sentAt}}
		}, store.Failed, unitsFailed.with(backend.Known(16), "20 vCPUs", "no capacity")},
		"enough, and one unready": {func(l *look) { l.weighs(0, 18, 20); l.pool.Ready = four }, store.Running, verbatim.with("5 machines · 4 Ready · 1 joining")},
		"enough, and all Ready":   {func(l *look) { l.weighs(0, 18, 20) }, store.Succeeded, verbatim.with("5 machines · 5 Ready")},
		"too many weighted units": {func(l *look) { l.weighs(40, 18, 20) }, store.Running, nodesToGo.with("2 vCPUs")},
		"shrunk to those asked":   {func(l *look) { l.weighs(40, 20, 20) }, store.Succeeded, verbatim.with("5 machines · 5 Ready")},
		"no units, nodes left":    {func(l *look) { l.weighs(40, 0, 0) }, store.Running, nodesToGo.with("5 nodes")},
	} {
		seen := lookAtGrowth()
		test.edit(&seen)
		op := *seen.op
		found, _ := assessWrite(seen)
		if found.outcome != test.outcome || sentence(found.reason) != sentence(test.reason) || !reflect.DeepEqual(op, *seen.op) {
			t.Errorf("%s: %s (%v), want %s (%v)", name, found.outcome, found.reason, test.outcome, test.reason)
		}
	}
}

func TestGraceRunsOnlyWhileTheCloudIsIdle(t *testing.T) {
	seen := lookAtGrowth()
	seen.pool.Spec = seen.op.Before
	if _, next := assessWrite(seen); next.absentSince != seen.now {
		t.Errorf("the grace began at %v", next.absentSince)
	}
	seen.absentSince, seen.pool.State = sentAt, backend.StateUpdating
	if found, next := assessWrite(seen); found.outcome != store.Running || !next.absentSince.IsZero() {
		t.Errorf("%s, with the grace running since %v", found.outcome, next.absentSince)
	}
}

func TestInTime(t *testing.T) {
	slow, later := verdict{outcome: store.Running, reason: cloudApplying, overdue: machineStays}, sentAt.Add(time.Second)
	givenUp := func(why reason) verdict {
		return verdict{outcome: store.Unknown, open: true, watchable: true, reason: why}
	}
	for name, test := range map[string]struct {
		found               verdict
		deadline, lockedOut time.Time
		want                verdict
	}{
		"before the deadline":   {slow, later, time.Time{}, slow},
		"at it":                 {slow, sentAt, time.Time{}, givenUp(timedOut.with(machineStays))},
		"decided at it":         {failed(notShown), sentAt, time.Time{}, failed(notShown)},
		"briefly without login": {slow, later, later.Add(-loginGrace), slow},
		"too long without":      {slow, later, sentAt.Add(-loginGrace), givenUp(cloudApplying)},
	} {
		if got := inTime(test.found, sentAt, test.deadline, test.lockedOut); got != test.want {
			t.Errorf("%s: %+v, want %+v", name, got, test.want)
		}
	}
}

func TestAssessTurn(t *testing.T) {
	staying := []backend.Node{{ID: "i-1"}}
	for name, test := range map[string]struct {
		edit    func(*look, *store.Replacement)
		outcome store.Outcome
		stage   store.Stage
	}{
		"replaced":              {func(*look, *store.Replacement) {}, store.Succeeded, store.Replaced},
		"no successor yet":      {func(l *look, _ *store.Replacement) { l.readyNodes = l.readyNodes[:1] }, store.Running, store.Removed},
		"one that only mends":   {func(_ *look, turn *store.Replacement) { turn.ReadyPeers = 2 }, store.Running, store.Removed},
		"still listed":          {func(l *look, _ *store.Replacement) { l.machines = staying }, store.Running, store.Removing},
		"listed for too long":   {func(l *look, _ *store.Replacement) { l.machines, l.absentSince = staying, sentAt }, store.Failed, store.Emptying},
		"the removal failed":    {func(l *look, _ *store.Replacement) { l.task.State = backend.TaskFailed }, store.Failed, store.Emptying},
		"gone, and not shrunk":  {func(_ *look, turn *store.Replacement) { turn.Shrink = true }, store.Failed, store.Removed},
		"the same, seen late":   {func(l *look, turn *store.Replacement) { turn.Shrink, l.late = true, true }, store.Unknown, store.Removed},
		"late, but it was ours": {func(l *look, turn *store.Replacement) { turn.Shrink, turn.Acknowledged, l.late = true, true, true }, store.Succeeded, store.Replaced},
		"grown":                 {func(_ *look, turn *store.Replacement) { turn.Stage, turn.Size = store.Growing, 4 }, store.Succeeded, store.Growing},
		"never grown":           {func(l *look, turn *store.Replacement) { turn.Stage, l.absentSince = store.Growing, sentAt }, store.Failed, store.Growing},
	} {
		seen := lookAtGrowth()
		seen.readyNodes = []kube.Node{{Node: backend.Node{ID: "i-2"}}, {Node: backend.Node{ID: "i-3"}}}
		turn := store.Replacement{Machine: "i-1", Stage: store.Removing, Size: 5, Peers: []string{"i-1", "i-2"}, ReadyPeers: 1}
		test.edit(&seen, &turn)
		if found, _, after := assessTurn(seen, turn); found.outcome != test.outcome || after.Stage != test.stage {
			t.Errorf("%s: %s (%v) at %s, want %s at %s", name, found.outcome, found.reason, after.Stage, test.outcome, test.stage)
		}
	}
}

func TestOnlyTheConfirmedSuspendMayRememberAnotherSize(t *testing.T) {
	bounded := func(desired, most int, rules backend.SizeRules) *Step {
		return draftOf(shapedPool(boundedSpec(1, desired, most).Sizes, rules, desired), backend.Suspend)
	}
	confirmed := bounded(3, 8, stopRules)
	if !sameSuspend(confirmed, bounded(5, 8, stopRules)) {
		t.Error("an autoscaler's move makes it another suspend")
	}
	if sameSuspend(confirmed, bounded(3, 9, stopRules)) {
		t.Error("other bounds pass for those confirmed")
	}
	if shrink := bounded(3, 8, cannotStop); sameSuspend(confirmed, shrink) || differs(confirmed, shrink, nil) == "" {
		t.Error("a shrink passes for the stop that was confirmed")
	}
}

func TestRecoveryOf(t *testing.T) {
	for _, test := range []struct {
		action   backend.Action
		phase    store.Phase
		outcome  store.Outcome
		readable bool
		want     recovery
	}{
		{backend.Replace, store.Queued, store.Running, false, recoverQueued},
		{backend.Resume, store.Accepted, store.Succeeded, false, recoverCleanupLater},
		{backend.Scale, store.Sending, store.Running, false, recoverOutOfSight},
		{backend.Suspend, store.Recording, store.Failed, true, recoverCleanup},
		{backend.Replace, store.Draining, store.Running, true, recoverReplace},
		{backend.Suspend, store.Draining, store.Running, true, recoverUnsent},
		{backend.Suspend, store.Recording, store.Running, true, recoverUnsent},
		{backend.Drain, store.Sending, store.Unknown, true, recoverNodes},
		{backend.Scale, store.Accepted, store.Unknown, true, recoverWrite},
	} {
		if got := recoveryOf(&store.Operation{Action: test.action, Phase: test.phase, Outcome: test.outcome}, test.readable); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestRecordWorkAfter(t *testing.T) {
	awake, asleep := boundedSpec(1, 3, 8), boundedSpec(0, 0, 8)
	ours := record.Encode(backend.Record{Sizes: awake.Sizes, At: sentAt, Actor: "cron"}, "uid", 256)
	tagged, none := store.LocalRecord{Text: ours, InCloud: true}, store.LocalRecord{}
	suspend := func(phase store.Phase) store.Operation {
		return store.Operation{Action: backend.Suspend, Phase: phase, Before: awake, After: asleep, Record: ours}
	}
	resume := store.Operation{Action: backend.Resume, Phase: store.Accepted, Before: asleep, After: awake, FormerRecord: ours, FormerLocal: tagged}
	pool := func(spec backend.Spec, text string) *backend.Pool {
		return &backend.Pool{UID: "uid", Spec: spec, RecordText: text}
	}
	changing := pool(awake, ours)
	changing.State = backend.StateUpdating
	edits := func(edits ...recordEdit) recordWork { return recordWork{edits: edits} }
	shown := func(edits ...recordEdit) recordWork { return recordWork{edits: edits, reread: true} }
	for name, test := range map[string]struct {
		op      store.Operation
		outcome store.Outcome
		pool    *backend.Pool
		want    recordWork
	}{
		"suspended":                   {suspend(store.Accepted), store.Succeeded, pool(asleep, ours), edits()},
		"suspended, and the tag went": {suspend(store.Accepted), store.Succeeded, pool(asleep, ""), edits(setInCloud(ours))},
		"suspended, and woken since":  {suspend(store.Accepted), store.Unknown, pool(boundedSpec(2, 2, 8), ""), edits(swapLocal(ours, none))},
		"refused":                     {suspend(store.Recording), store.Failed, pool(awake, ours), shown(setInCloud(""), swapLocal(ours, none))},
		"refused, and another's tag":  {suspend(store.Recording), store.Failed, pool(awake, "theirs"), shown(swapLocal(ours, none))},
		"refused, and at zero":        {suspend(store.Recording), store.Failed, pool(asleep, ours), edits()},
		"refused, and changing":       {suspend(store.Recording), store.Failed, changing, recordWork{postponed: errBeingChanged}},
		"lost":                        {suspend(store.Sending), store.Failed, pool(awake, ours), recordWork{warning: recordKept}},
		"resumed":                     {resume, store.Running, pool(awake, ours), shown(setInCloud(""), swapLocal(ours, none))},
		"resumed, and a later tag":    {resume, store.Succeeded, pool(awake, "theirs"), shown(swapLocal(ours, none))},
		"a resume was rolled back":    {resume, store.Failed, pool(asleep, ""), shown(swapLocal("", tagged), setInCloud(ours))},
		"a resume does not show":      {resume, store.Failed, pool(boundedSpec(0, 1, 8), ours), edits()},
		"deleted":                     {store.Operation{Action: backend.Delete}, store.Succeeded, nil, edits(swapLocal(ours, none))},
	} {
		if got := recordWorkAfter(&test.op, test.outcome, recordFacts{pool: test.pool, local: tagged}); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: %+v, want %+v", name, got, test.want)
		}
	}
}

func TestSumUpSteps(t *testing.T) {
	before, between, after := boundedSpec(1, 3, 8), boundedSpec(0, 3, 8), boundedSpec(0, 0, 8)
	const finish = "; `again` finishes it"
	for name, test := range map[string]struct {
		step    int
		phase   store.Phase
		found   verdict
		spec    backend.Spec
		outcome store.Outcome
		says    string
	}{
		"the first is done":      {0, store.Sending, verified("", nil), between, store.Failed, string(stoppedMidway) + "; min is 0" + finish},
		"the first never landed": {0, store.Sending, failed(stepNotShown), before, store.Failed, string(stepNotShown)},
		"the first may yet land": {0, store.Sending, outOfSight(cloudApplying), before, store.Failed, string(stoppedMidway) + "; min may be 0" + finish},
		"changed by another":     {0, store.Sending, failed(stepNotShown), boundedSpec(0, 3, 9), store.Failed, string(stepNotShown) + "; min may be 0" + finish},
		"finished by another":    {0, store.Sending, failed(stepNotShown), after, store.Failed, string(stepNotShown)},
		"the last never landed":  {1, store.Sending, failed(neverAnswered), between, store.Failed, string(neverAnswered) + "; min is 0" + finish},
		"the last is slow":       {1, store.Accepted, outOfSight(cloudApplying), between, store.Unknown, string(cloudApplying)},
		"all is done":            {1, store.Accepted, verified("", nil), after, store.Succeeded, ""},
	} {
		op := &store.Operation{
			Action: backend.Suspend, Command: "again", Before: before, After: after, Phase: test.phase, Step: test.step,
			Steps: []backend.WriteStep{{After: between, Leaves: "min is 0", MayLeave: "min may be 0"}, {}, {Cleanup: true}},
		}
		if got := sumUpSteps(op, test.found, &backend.Pool{Spec: test.spec}); got.outcome != test.outcome || sentence(got.reason) != test.says {
			t.Errorf("%s: %s (%v)", name, got.outcome, got.reason)
		}
	}
}
