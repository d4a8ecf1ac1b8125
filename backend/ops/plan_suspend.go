package ops

import (
	"errors"

	"pooldeck/backend"
	"pooldeck/backend/record"
)

func recordOf(pool *backend.Pool) *backend.Record {
	if pool.Suspension == nil {
		return nil
	}
	return pool.Suspension.Record
}

func recordFault(pool *backend.Pool) string {
	if pool.Suspension == nil {
		return ""
	}
	return pool.Suspension.Fault
}

func newerRecord(pool *backend.Pool) bool {
	_, err := record.Decode(pool.RecordText, pool.UID)
	return errors.Is(err, record.ErrNewer)
}

// heldAtZero is false of a zero that was only observed, perhaps minutes ago.
func heldAtZero(pool *backend.Pool) bool { return pool.AtZero() && !pool.Unpinned }

// sizesMayLag is false for an inline record, which is written with the very sizes that it was read from.
func sizesMayLag(pool *backend.Pool) bool {
	changing := pool.State == backend.StateUpdating && !pool.AddingNodes || pool.State == backend.StateCreating
	return changing && pool.Rules.Memory != backend.MemoryInline
}

func (s *Step) draftSuspend() {
	pool := s.Pool
	switch {
	case pool.Halfway():
		s.draftRestOfSuspend()
	case pool.Asleep, pool.Suspended() && heldAtZero(pool):
		s.Skipped = "it is already suspended"
	case pool.Rules.Memory == backend.MemoryNative:
		s.After.Asleep = true
	case heldAtZero(pool), !pool.Sizes.Desired.Known && pool.Wanted().Is(0):
		s.Skipped = "it is already at zero"
	case newerRecord(pool):
		s.refuse("a newer pooldeck wrote this pool's suspend record, which a suspend would replace; upgrade pooldeck")
	case sizesMayLag(pool):
		s.refuse("the pool is being changed (%s), so its sizes may not be the ones to remember; try again when that ends", pool.Status)
	default:
		s.draftShrinkToZero()
	}
}

// draftRestOfSuspend keeps the record as it is: the sizes that the pool has now are nobody's choice.
func (s *Step) draftRestOfSuspend() {
	kept := *recordOf(s.Pool)
	s.remembered, s.After = &kept, s.Pool.SuspendedSpec(kept)
	if s.After.Sizes == s.Before.Sizes {
		s.Summary = "remove the nodes that are left"
	}
	s.warn("The pool is half-way through a suspend or a resume. Its record is kept: %s.", kept.Sizes)
	s.warnOfShrinking()
}

func (s *Step) draftShrinkToZero() {
	pool := s.Pool
	kept := pool.ToRemember()
	if sizes := kept.Sizes; !sizes.Complete() {
		s.refuse("the cloud did not give all of the pool's sizes (%s), so they could not be restored; scale it instead", sizes)
		return
	}
	if pool.Sizes.AtZero() {
		kept.Sizes = kept.Sizes.GrownTo(backend.Known(1))
		s.warn("The pool was last observed at zero, and may have grown since. A resume starts one node, and leaves the rest to its autoscaler.")
	}
	switch former := recordOf(pool); {
	case pool.Suspended():
		kept = *former
		kept.Sizes = former.Sizes.GrownTo(pool.Sizes.Desired)
		s.warn("The pool is suspended but running. Its record is kept: %s.", kept.Sizes)
	case former != nil:
		s.warn("A stale record (%s) is replaced by the present sizes (%s).", describeRecord(former), kept.Sizes)
	case recordFault(pool) != "":
		s.warn("The pool's suspend record cannot be used (%s), and is replaced.", recordFault(pool))
	}
	if even := pool.Rules.Sizes.RoundUp(kept.Sizes.Desired); even != kept.Sizes.Desired {
		kept.Sizes = kept.Sizes.GrownTo(even)
		s.warn("The pool's zones hold different counts, which a resume cannot ask for. It will restore %s.", kept.Sizes)
	}
	s.remembered, s.After = &kept, pool.SuspendedSpec(kept)
	s.warnOfShrinking()
	if s.After.Sizes.DesiredMayMove() && !kept.Stopped {
		s.warn("If a cluster autoscaler runs elsewhere in the cluster, it can wake the pool for pending pods.")
	}
	if pool.Rules.Memory == backend.MemoryLocal && !kept.Stopped {
		s.warn("%s", localOnly(pool, kept.Sizes, noPlaceForRecord))
	}
}

const noPlaceForRecord = "This cloud has no place for a suspend record"

func localOnly(pool *backend.Pool, sizes backend.Sizes, why string) string {
	return why + ", so the sizes are kept locally, on this machine only. From any other, resume with: " + resumeCommand(pool, sizes)
}

func (s *Step) draftResume(resize Resize) {
	switch pool := s.Pool; {
	case pool.SizeHidden():
		s.draftStart(resize)
	case pool.Asleep:
		s.After.Asleep = false
		s.resumeTo(pool.Sizes, resize)
	case pool.Rules.Memory == backend.MemoryNative:
		s.Skipped = "it is not suspended"
	case pool.Suspended():
		kept := recordOf(pool)
		s.forgets = true
		if !pool.Suspension.InCloud {
			s.warn("This goes by this machine's own record (%s). A later suspend from another would not show here.", describeRecord(kept))
		}
		s.After.Unpinned = kept.Unpinned && !resize.Desired.Given
		base := pool.Sizes.Restored(kept.Sizes)
		if s.target.request.Action == backend.Scale {
			base = base.GrownTo(pool.Sizes.Desired)
		}
		s.resumeTo(base, resize)
		s.After.WakesTo = pool.WakesTo(s.After.Sizes, kept.Running)
		s.warnOfShrinking()
		if s.Before.Sizes == s.After.Sizes {
			s.Summary = "remove the suspend record; the sizes are already right"
		}
	case !resize.Empty() && (pool.Sizes.AtZero() || !s.target.several):
		s.draftResumeWithoutRecord(resize)
	case pool.Sizes.AtZero():
		s.NeedsSizes, s.Offer = true, recordOf(pool)
		s.askForSizes()
	case recordOf(pool) != nil && pool.State == backend.StateUpdating:
		s.refuse("the pool has a suspend record and is being changed (%s), which may be a suspend under way; try again when that ends", pool.Status)
	case recordOf(pool) != nil:
		s.Skipped = "it is not suspended; its record (" + describeRecord(recordOf(pool)) + ") is stale"
	default:
		s.Skipped = "it is not suspended"
	}
}

// draftStart leaves the size to the cloud, which has it even if the record is wrong.
func (s *Step) draftStart(resize Resize) {
	if !resize.Empty() {
		s.refuse("the cloud restores a stopped pool's sizes by itself; resume it without sizes, and then scale it")
		return
	}
	s.After.Asleep = false
	s.Summary = describeChanges(s.Before, s.After)
	s.After.Sizes.Desired = backend.Count{}
	// Any other record is of a suspend that set the sizes to zero, and a start does not end that.
	if kept := recordOf(s.Pool); kept != nil && kept.Stopped {
		s.forgets, s.After.WakesTo = true, kept.Sizes.Desired
	}
}

func (s *Step) draftResumeWithoutRecord(resize Resize) {
	pool := s.Pool
	if s.resumeTo(pool.Sizes, resize); len(s.Refusals) > 0 {
		return
	}
	if !pool.Sizes.AtZero() {
		s.After.Sizes = s.After.Sizes.NoLowerThan(pool.Sizes)
	}
	s.After.WakesTo = pool.WakesTo(s.After.Sizes, backend.Count{})
	s.After.Unpinned = pool.Unpinned && s.After.Sizes.Desired == pool.Sizes.Desired
	s.forgets = pool.Suspension != nil && !newerRecord(pool)
	s.skipUnchanged("it is not suspended, and a resume never shrinks a pool")
}

func (s *Step) resumeTo(base backend.Sizes, resize Resize) {
	sizes, err := resize.Apply(base, s.Pool)
	switch {
	case err != nil:
		s.refuse("%v", err)
	case sizes.AtZero() && !s.Pool.Asleep:
		s.refuse("%s asks for no nodes, which is not a resume; give a larger size", sizes)
	case s.Pool.Asleep, s.target.request.Action == backend.Scale:
		s.After.Sizes = sizes
	default:
		if s.After.Sizes = sizes.GrownTo(s.Pool.Sizes.Desired); s.After.Sizes != sizes {
			s.warn("The pool already has more than %s, and keeps them.", backend.Counted(sizes.Desired.N, sizes.Noun()))
		}
	}
}

// askForSizes words the refusal of a pool at zero that has no record to go by.
// Among several pools, one whose cloud would hold its record is left alone, unless [planner.doubtZeros] objects.
func (s *Step) askForSizes() {
	s.Refusals, s.Skipped = nil, ""
	cause := "the pool has no suspend record"
	switch {
	case recordFault(s.Pool) != "":
		cause = "the pool's suspend record cannot be used (" + recordFault(s.Pool) + ")"
	case recordOf(s.Pool) != nil:
		cause = "the pool's suspend record is stale"
	case s.Pool.Rules.Memory == backend.MemoryLocal:
		cause += " here, though another machine may have one"
	case s.Pool.Owner != nil && s.Pool.Manages == "":
		cause += " of its own, though " + s.Pool.Owner.String() + " may have one"
	case s.target.several:
		s.Skipped = "it is at zero, and has no suspend record"
		return
	}
	s.refuseForSizes(cause)
}

func (s *Step) refuseForSizes(cause string) {
	if s.Skipped = ""; s.Offer == nil {
		s.refuse("%s; give the sizes with %s", cause, s.Pool.Sizes.FlagNames())
		return
	}
	resume := Request{Action: backend.Resume, Resize: backend.ResizeTo(s.Pool.Sizes.Restored(s.Offer.Sizes), s.Pool.Sizes)}
	s.refuse("%s; its last known sizes (%s) are restored by: %s", cause, describeRecord(s.Offer), target{ref: s.Ref, request: resume}.command())
}
