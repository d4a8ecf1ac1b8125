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
	if step.Action == backend.Suspend && !step.Until.IsZero() {
		step.Summary += ", " + endText(step.Until)
	}
	step.warnOfJump()
	return step
}

func (s *Step) draftRequest(request Request) {
	s.Action = request.Action
	if request.Due {
		if s.Skipped = whyNotDue(s.Pool); s.Skips() {
			return
		}
	}
	if reason := s.Pool.Rules.WhyNot(s.Action); reason != "" && s.Action != backend.Create {
		s.refuse(verbatim.with(reason))
		return
	}
	if err := checkNodeCounts(request.Resize); err != nil && s.Pool.Sizes.Unit == "" && s.target.undoes == nil {
		s.refuse(errored.with(err))
		return
	}
	switch s.Action {
	case backend.Scale:
		s.draftScale(request.Resize)
	case backend.Suspend:
		s.draftSuspend()
		s.draftUntil()
	case backend.Resume:
		s.draftResume(request.Resize)
	case backend.SetTaints:
		s.draftTaints(request.Taints)
	case backend.SetLabels:
		s.After.Labels = editPairs(s.Before.Labels, request.Pairs)
		s.skipUnchanged(skipLabelsSame)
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
		s.refuse(refuseNotAWrite.with(string(s.Action)))
	}
}

func (s *Step) skipUnchanged(why Note) {
	if sameSpec(s.Before, s.After) {
		s.Skipped = why
	}
}

func (s *Step) draftTaints(edits []TaintEdit) {
	s.After.Taints = editTaints(s.Before.Taints, edits)
	s.skipUnchanged(skipTaintsSame)
	if s.Pool.Rules.Controlled {
		return // no running node takes the taint
	}
	for _, taint := range evicting(s.Before.Taints, s.After.Taints) {
		s.warn(warnTaintEvicts.with(taint.String()))
	}
}

func (s *Step) draftSettings(edits []PairEdit) {
	settings, err := editSettings(s.Pool, edits)
	if err != nil {
		s.refuse(errored.with(err))
		return
	}
	s.After.Settings = settings
	s.skipUnchanged(skipSettingsSame)
}

func (s *Step) draftDelete() {
	s.After = backend.Spec{}
	s.Summary = "delete the pool (" + s.Before.Sizes.String() + ")"
	s.warn(warnDeleteIsFinal)
	if !s.Pool.Suspended() && s.Pool.Rules.WhyNot(backend.Suspend) == "" {
		s.warn(warnSuspendInstead.with(target{ref: s.Ref, request: Request{Action: backend.Suspend}}.command()))
	}
}

func (s *Step) setNodes(nodes []string) {
	s.Nodes = nodes
	s.Summary = string(s.Action) + " " + strings.Join(nodes, ", ")
}
