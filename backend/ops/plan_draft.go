package ops

import (
	"strings"

	"pooldeck/backend"
)

// Draft works out what a request would do to one pool, without I/O, for a form
// that validates as one types. [Runner.Plan] adds the guards and the cloud's own checks.
func Draft(pool *backend.Pool, request Request) *Step {
	return target{request: request, ref: pool.Ref, several: len(request.Refs) > 1}.draft(pool)
}

func (t target) draft(pool *backend.Pool) *Step {
	t.ref = pool.Ref
	step := &Step{Action: t.request.Action, Ref: pool.Ref, Pool: pool, Before: pool.Spec, After: pool.Spec, Command: t.command(), target: t}
	if t.undoes != nil {
		step.draftUndo(t.undoes)
	} else {
		step.draftRequest(t.request)
	}
	if step.Summary == "" {
		step.Summary = describeChanges(step.Before, step.After)
	}
	return step
}

func (s *Step) draftRequest(request Request) {
	s.Action = request.Action
	if reason := s.Pool.Rules.WhyNot(s.Action); reason != "" && s.Action != backend.Create {
		s.refuse("%s", reason)
		return
	}
	switch s.Action {
	case backend.Scale:
		s.draftScale(request.Resize)
	case backend.Suspend:
		s.draftSuspend()
	case backend.Resume:
		s.draftResume(request.Resize)
	case backend.SetTaints:
		s.draftTaints(request.Taints)
	case backend.SetLabels:
		s.After.Labels = editPairs(s.Before.Labels, request.Pairs)
		s.skipUnchanged("its labels are already so")
	case backend.Tune:
		s.draftSettings(request.Pairs)
	case backend.Clone:
		s.draftClone(request.Copy, request.Resize)
	case backend.Create:
		s.draftNewPool(s.target.newPool)
	case backend.Delete:
		s.draftDelete()
	case backend.Redeploy, backend.Reconcile:
		s.Summary = string(s.Action) + " with the present settings"
	case backend.Cordon, backend.Uncordon, backend.Drain, backend.Replace:
		s.setNodes(request.Nodes)
	default:
		s.refuse("%s is not a write", s.Action)
	}
}

func (s *Step) skipUnchanged(why string) {
	if len(Changes(s.Before, s.After)) == 0 {
		s.Skipped = why
	}
}

func (s *Step) draftScale(resize Resize) {
	pool := s.Pool
	if pool.Suspended() {
		s.draftScaleOfSuspended(resize)
		return
	}
	sizes, err := resize.Apply(pool.Sizes, pool)
	if err != nil {
		s.refuse("%v", err)
		return
	}
	s.After.Sizes = sizes
	// An unpinned size is only the last one observed, so asking for that very size is still a change.
	s.After.Unpinned = pool.Unpinned && !resize.Desired.Given && sizes.Desired == pool.Sizes.Desired ||
		s.target.undoes != nil && s.target.undoes.Before.Unpinned
	if s.skipUnchanged("it already has " + sizes.String()); s.Skipped != "" {
		return
	}
	if sizes.Desired != pool.Sizes.Desired && sizes.HasDesired() && sizes.HasBounds() {
		if !resize.Desired.Given {
			s.warn("Desired moves to %s, to stay within the new bounds.", sizes.Desired)
		}
		if sizes.DesiredMayMove() {
			s.warn("If a cluster autoscaler runs here, it can move desired again; only min and max bind it.")
		}
	}
	if pool.Unpinned && !s.After.Unpinned {
		s.warn("The definition leaves desired to an autoscaler, and will now pin it.")
	}
	s.warnOfShrinking()
	if sizes.AtZero() && !pool.Sizes.AtZero() && pool.Rules.WhyNot(backend.Suspend) == "" {
		s.warn("Scaling to zero does not remember the sizes; suspend does.")
	}
	if stale := recordOf(pool); stale != nil && pool.Rules.Sizes.Holds(*stale, s.After) {
		s.forgets = true
		s.warn("A stale suspend record (%s) is removed, since these bounds would make it count again.", describeRecord(stale))
	}
}

func (s *Step) draftScaleOfSuspended(resize Resize) {
	switch {
	case s.target.several:
		s.Skipped = "it is suspended, and a scale of several pools wakes none"
	case resize.Empty(), resize.Desired == Exactly(0) && (s.Pool.Asleep || heldAtZero(s.Pool)):
		s.Skipped = "it is suspended, and stays so"
	default:
		s.Action = backend.Resume
		s.warn("The pool is suspended, so this resumes it.")
		s.draftResume(resize)
	}
}

// leaving is how many nodes the step takes away, as far as that can be known.
func (s *Step) leaving() int {
	if s.Before.Asleep {
		return 0
	}
	running := s.Pool.Total.Or(s.Pool.Wanted()).Or(s.Pool.Sizes.InNodes(s.Pool.Sizes.Min))
	if s.Action == backend.Delete || s.After.Asleep {
		return running.N
	}
	_, allowedBefore := s.Before.Sizes.Nodes()
	_, allowed := s.After.Sizes.NodesAfter(s.Action)
	return s.excess(running, allowedBefore, allowed)
}

// shrinks is also true where the sizes are not nodes, and so do not say how many go.
func (s *Step) shrinks() bool {
	_, allowedBefore := s.Before.Sizes.Span()
	_, allowed := s.After.Sizes.Span()
	return s.leaving() > 0 || !s.Before.Sizes.CountsNodes() && s.excess(s.Pool.Present().Or(allowedBefore), allowedBefore, allowed) > 0
}

func (s *Step) excess(running, allowedBefore, allowed backend.Count) int {
	if !s.Action.Resizes() || !allowed.Known || allowedBefore.Known && allowed.N >= allowedBefore.N {
		return 0
	}
	return max(running.N-allowed.N, 0)
}

func (s *Step) warnOfShrinking() {
	if !s.shrinks() {
		return
	}
	if holds := s.Pool.Holds(); holds != "" {
		s.warn("Machines may run on, and be billed: they are kept by %s. Lift that in the cloud first.", holds)
	}
	if !s.target.request.Drain && s.Pool.Rules.WhyNot(backend.Cordon) == "" {
		nodes := backend.Counted(s.leaving(), "node")
		if s.target.several || s.leaving() == 0 {
			nodes = "nodes" // the plan has the total, and says a shared warning once
		}
		s.warn("The cloud removes %s, and the pods there stop. Do not count on disruption budgets to prevent that.", nodes)
	}
}

func (s *Step) draftTaints(edits []TaintEdit) {
	s.After.Taints = editTaints(s.Before.Taints, edits)
	s.skipUnchanged("its taints are already so")
	for _, taint := range evicting(s.Before.Taints, s.After.Taints) {
		s.warn("%s evicts every pod on the pool that does not tolerate it, at once and whatever its disruption budget.", taint)
	}
}

func (s *Step) draftSettings(edits []PairEdit) {
	settings, err := editSettings(s.Pool, edits)
	if err != nil {
		s.refuse("%v", err)
		return
	}
	s.After.Settings = settings
	s.skipUnchanged("its settings are already so")
}

func (s *Step) draftDelete() {
	s.After = backend.Spec{}
	s.Summary = "delete the pool (" + s.Before.Sizes.String() + ")"
	s.warn("Deleting cannot be undone. The journal keeps the pool's definition, without secrets.")
	if !s.Pool.Suspended() && s.Pool.Rules.WhyNot(backend.Suspend) == "" {
		s.warn("To stop it and keep it, suspend it instead: %s", target{ref: s.Ref, request: Request{Action: backend.Suspend}}.command())
	}
}

func (s *Step) setNodes(nodes []string) {
	s.Nodes = nodes
	s.Summary = string(s.Action) + " " + strings.Join(nodes, ", ")
}
