package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/record"
	"pooldeck/backend/store"
)

// planner makes one plan.
type planner struct {
	*Runner
	plan     *Plan
	definers func() map[string]*backend.Pool
}

func (r *Runner) newPlanner(ctx context.Context, title string) *planner {
	return &planner{Runner: r, plan: &Plan{Title: title}, definers: sync.OnceValue(func() map[string]*backend.Pool { return r.fleet.Definers(ctx) })}
}

// Plan reads the request's targets afresh and says what would be done to each.
// Its error is for a request that has no targets; a pool that cannot be
// changed has a step with refusals.
func (r *Runner) Plan(ctx context.Context, request Request) (*Plan, error) {
	action := request.Action
	if request.several() && !action.InBulk() {
		return nil, fmt.Errorf("%s takes one pool at a time", action)
	}
	ctx = wire.Urgent(ctx)
	p := r.newPlanner(ctx, string(action))
	choices, err := p.choose(ctx, request)
	if err != nil {
		return nil, err
	}
	named := len(request.Names)+len(request.Refs) > 0
	p.plan.several = request.several() && (len(choices) > 1 || !named && choices[0].ref.Pool != backend.WholeCluster)
	for _, c := range choices {
		c.several, c.system = p.plan.several, c.pool != nil && r.isSystem(c.pool)
	}
	if p.plan.several {
		choices = p.throughDefiners(choices)
	}
	p.planSteps(ctx, choices)
	if action == backend.Suspend && p.plan.several {
		p.survey(ctx)
	}
	return p.plan, ctx.Err()
}

func (p *planner) planSteps(ctx context.Context, choices []*choice) {
	p.plan.Steps = make([]*Step, len(choices))
	indices := make([]int, len(choices))
	for i := range indices {
		indices[i] = i
	}
	spawn.Each(indices, readsAtOnce, func(i int) { p.plan.Steps[i] = p.planStep(ctx, choices[i]) })
	p.doubtZeros(ctx)
	slices.SortStableFunc(p.plan.Steps, func(a, b *Step) int { return a.stage() - b.stage() })
	if going := p.plan.Going(Overrides()); len(going) > 1 && going[0].stage() != going[len(going)-1].stage() {
		p.plan.Warnings = append(p.plan.Warnings, "In each cluster the pools go in the order shown: "+
			"system pools sleep first and a default pool last, and both wake first.")
	}
}

func (p *planner) planStep(ctx context.Context, c *choice) *Step {
	if c.err != nil {
		step := &Step{Action: c.request.Action, Ref: c.ref, Command: c.command(), target: c.target}
		step.refuse("the pool could not be read: %v", c.err)
		return step
	}
	c.pool = p.sized(ctx, c.target, c.pool)
	p.queueBehindOurs(c)
	step := c.draft(c.pool)
	if step.NeedsSizes && step.Offer == nil {
		step.Offer = p.lastRecord(c.pool)
		step.askForSizes()
	}
	if len(c.refusals) > 0 {
		step.Skipped, step.Refusals = "", c.refusals
	}
	if step.Skipped != "" {
		step.Warnings = nil
		p.doubtSkip(step)
		return step
	}
	step.Warnings = slices.Concat(c.warnings, step.Warnings)
	p.guard(step, p.definers)
	switch {
	case !step.possible():
	case step.Action == backend.Replace:
		p.planReplace(ctx, step)
	case step.Action.OnNodes():
		p.planNodes(ctx, step)
	default:
		p.preview(ctx, step)
	}
	return step
}

// doubtSkip keeps "nothing to do" from being said of a pool that is about to
// change, and adds what could not be seen.
func (r *Runner) doubtSkip(step *Step) {
	pending, err := r.store.Operations(store.Query{Pool: store.KeyOf(step.Pool), Unfinished: true})
	if err != nil && step.NeedsSizes {
		step.Skipped = ""
		step.refuse("the pool is at zero, and its suspend record may be on this machine: %v", err)
		return
	}
	for _, operation := range pending {
		undecided := operation.Outcome == store.Running || operation.Outcome == store.Unknown
		if undecided && writeSameFields(operation.Action, step.Action) && !readsBack(&operation, step.Pool.Spec) {
			step.Skipped = ""
			step.refuse("operation %d (%s) does not show in the pool yet, and still may; try again after `pooldeck wait %[1]d`", operation.ID, operation.Summary)
			return
		}
	}
	if step.Pool.State == backend.StateUpdating {
		step.Skipped += ", though the cloud is still applying a change to it"
	}
	if step.Action.Resizes() && len(step.Pool.Gaps) > 0 {
		step.Skipped += ", as far as could be seen. " + strings.Join(step.Pool.Gaps, " ")
	}
}

// lastRecord finds the sizes that the journal last saw suspended.
func (r *Runner) lastRecord(pool *backend.Pool) *backend.Record {
	operations, _ := r.store.Operations(store.Query{Pool: store.KeyOf(pool)}) // without a journal there is no offer
	for _, operation := range operations {
		if !operation.Action.Resizes() || !operation.MayHaveLanded() {
			continue
		}
		for _, text := range []string{operation.Record, operation.FormerRecord, operation.FormerLocal.Text} {
			if kept, err := record.Decode(text, pool.UID); err == nil {
				return &kept
			}
		}
		if operation.After.Sizes.AtZero() && !operation.Before.Sizes.AtZero() {
			return &backend.Record{Sizes: operation.Before.Sizes, At: operation.At, Actor: operation.Actor}
		}
	}
	return nil
}

// preview adds the cloud's own calls and checks.
func (r *Runner) preview(ctx context.Context, step *Step) {
	if makesPool(step.Action) {
		if r.checkNameIsFree(ctx, step); !step.possible() {
			return
		}
	}
	if step.target.request.Drain {
		r.planDrainFirst(ctx, step)
	}
	if step.remembered != nil {
		step.Calls = append(step.Calls, "remember "+step.remembered.Sizes.String()+recordPlaces[step.Pool.Rules.Memory])
	}
	if step.sends() {
		change := step.change()
		if step.remembered != nil && step.Pool.Rules.Memory == backend.MemoryInline {
			change.Record = record.Encode(*step.remembered, step.Pool.UID, step.Pool.Rules.RecordRoom)
		}
		r.previewChange(ctx, step, change)
	}
	if step.forgets {
		step.Calls = append(step.Calls, "remove the suspend record, once the sizes read back")
	}
}

func (r *Runner) previewChange(ctx context.Context, step *Step, change backend.Change) {
	preview, err := r.providerOf(step.Ref).Preview(ctx, change)
	if err != nil {
		step.refuse("%v", err)
	}
	step.Calls = append(step.Calls, preview.Calls...)
	step.Warnings = append(step.Warnings, preview.Warnings...)
	step.Refusals = append(step.Refusals, preview.Refusals...)
}

var recordPlaces = map[backend.Memory]string{
	backend.MemoryLocal:  " on this machine",
	backend.MemoryTag:    " in a tag and on this machine, and read it back",
	backend.MemoryInline: " in the same write, and on this machine",
}

// sends is false of a resume that has only a record to remove.
func (s *Step) sends() bool {
	return s.Action != backend.Resume || s.Before.Sizes != s.After.Sizes || s.Before.Asleep != s.After.Asleep || s.Before.Unpinned != s.After.Unpinned
}

func (s *Step) change() backend.Change {
	return backend.Change{Action: s.Action, Pool: *s.Pool, After: s.After, New: s.New}
}

// stage orders the steps of one cluster. System pools sleep first, so that
// their autoscaler cannot wake the rest.
func (s *Step) stage() int {
	hostsCluster := s.Pool != nil && s.Pool.Rules.HostsSystem
	switch {
	case s.Action == backend.Suspend && hostsCluster:
		return 2
	case s.Action == backend.Suspend && s.target.system, s.Action == backend.Resume && (s.target.system || hostsCluster):
		return 0
	}
	return 1
}

// survey names the capacity that a suspend does not reach.
func (p *planner) survey(ctx context.Context) {
	var clusters []backend.Ref
	for _, step := range p.plan.Steps {
		if cluster := step.target.cluster(); !slices.Contains(clusters, cluster) {
			clusters = append(clusters, cluster)
		}
	}
	found := make([]string, len(clusters))
	spawn.Each(clusters, readsAtOnce, func(ref backend.Ref) {
		surveyor, ok := p.providerOf(ref).(backend.Surveyor)
		if !ok {
			return
		}
		i := slices.Index(clusters, ref)
		if cluster, err := p.fleet.ClusterOf(ctx, ref); err != nil {
			found[i] = fmt.Sprintf("%s was not checked for capacity outside its pools: %v.", ref.Address, err)
		} else if others := surveyor.OtherCapacity(ctx, *cluster); len(others) > 0 {
			found[i] = fmt.Sprintf("In %s a suspend does not reach: %s.", ref.Address, strings.Join(others, "; "))
		}
	})
	p.plan.Warnings = append(p.plan.Warnings, slices.DeleteFunc(found, func(text string) bool { return text == "" })...)
}
