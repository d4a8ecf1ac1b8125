package ops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pooldeck/backend"
)

// guard adds the refusals that hold for every cloud. A write that goes through
// a twin answers to both sources. definers may be nil.
func (r *Runner) guard(step *Step, definers func() map[string]*backend.Pool) {
	for _, name := range slices.Compact([]string{step.Ref.Source, cmp.Or(step.target.chosen, step.Ref).Source}) {
		source, err := r.fleet.Source(name)
		switch {
		case err != nil:
			step.refuse("%v", err)
		case source.ReadOnly:
			step.refuse("source %s is read-only; run without --read-only, and without readOnly in its config", source.Name)
		case source.Protected:
			step.Protected, step.protectedSources = true, append(step.protectedSources, source.Name)
		}
	}
	replaces := step.Action == backend.Replace
	if step.Action.OnNodes() && !replaces || makesPool(step.Action) {
		return
	}
	pool := step.Pool
	switch {
	case pool.Rules.Blocked != "":
		step.refuse("%s", pool.Rules.Blocked)
	case pool.State == backend.StateDeleting:
		step.refuse("the pool is being deleted")
	}
	keepsSizes := replaces && !step.target.request.Shrink && !pool.Rules.GrowsToReplace
	if pool.Owner != nil && step.sends() && !keepsSizes {
		step.Refusals = append(step.Refusals, ownerRefusal(pool, definers))
	}
}

func ownerRefusal(pool *backend.Pool, definers func() map[string]*backend.Pool) backend.Refusal {
	remedy := "make the change there"
	if pool.Manages == "" && definers != nil {
		if definer := definers()[pool.UID]; definer != nil {
			remedy = "the change will last if it is made at " + definer.String()
		}
	}
	return backend.Refusal{Override: backend.OverrideOwner, Reason: fmt.Sprintf("%s owns this pool and will revert the change; %s", pool.Owner, remedy)}
}

// Explain puts refusals into one line, with the flags that would lift them.
func Explain(refusals []backend.Refusal) string {
	return strings.Join(texts(refusals, func(refusal backend.Refusal) string {
		if refusal.Override == "" {
			return refusal.Reason
		}
		return fmt.Sprintf("%s (--force=%s overrides this)", refusal.Reason, refusal.Override)
	}), ". Also, ")
}

// differs says how a step planned again departs from the one that was
// confirmed, or "" if that confirmation still covers it. Node counts and health
// never count, nor does a desired size that neither writes.
func differs(confirmed, fresh *Step, force []backend.Override) string {
	switch went, goes := confirmed.Goes(force), fresh.Goes(force); {
	case !went && !goes:
		return ""
	case confirmed.Pool != nil && fresh.Pool != nil && confirmed.Pool.UID != fresh.Pool.UID:
		return "it was replaced by another pool of the same name"
	case went && fresh.Skipped != "":
		return fresh.Skipped
	case !goes:
		return Explain(fresh.Blockers(force))
	case !went:
		return "it can now be changed"
	}
	was, now := written(confirmed.Action, confirmed.Before), written(fresh.Action, fresh.Before)
	willBe, wouldBe := written(confirmed.Action, confirmed.After), written(fresh.Action, fresh.After)
	if was.Sizes.Desired == willBe.Sizes.Desired && now.Sizes.Desired == wouldBe.Sizes.Desired {
		now.Sizes.Desired, wouldBe.Sizes.Desired = was.Sizes.Desired, willBe.Sizes.Desired
	}
	switch {
	case describeChanges(was, now) != "":
		return describeChanges(was, now)
	case confirmed.Action != fresh.Action, describeChanges(willBe, wouldBe) != "", recordedSizes(confirmed) != recordedSizes(fresh):
		return "its suspend record changed"
	case !fresh.Action.Resizes() && confirmed.Summary != fresh.Summary:
		return "the change is now: " + fresh.Summary
	}
	return ""
}

func recordedSizes(step *Step) backend.Sizes {
	if step.remembered == nil {
		return backend.Sizes{}
	}
	return step.remembered.Sizes
}

// written is the part of a spec that an action writes.
func written(action backend.Action, spec backend.Spec) backend.Spec {
	switch {
	case action.Resizes():
		return backend.Spec{Sizes: spec.Sizes, Asleep: spec.Asleep}
	case action == backend.SetTaints:
		return backend.Spec{Taints: spec.Taints}
	case action == backend.SetLabels:
		return backend.Spec{Labels: spec.Labels}
	case action == backend.Tune:
		return backend.Spec{Settings: spec.Settings}
	}
	return backend.Spec{}
}
