package backend

// WriteStep is one of the writes that carry out a change. Each is journaled, sent
// with [Provider.Apply], and waited for with [Provider.Task] before the next. The
// main step, which completes the change, is the last that is not a cleanup.
type WriteStep struct {
	// Name is a few words, as in "turn autoscaling off". It comes back as [Change.Step].
	Name string `json:"name,omitempty"`
	// Cleanup marks a step that changes no size and is safe to repeat. It is sent once the
	// change has succeeded, after a crash too, with only the Ref and former Spec of the pool.
	Cleanup bool `json:"cleanup,omitempty"`

	// The rest is for the steps before the main one.

	// After is the spec that the step reaches. A desired size that is unknown may be any.
	After Spec `json:"after,omitzero"`
	// Optional lets the change go on if the step fails.
	Optional bool `json:"optional,omitempty"`
	// Undo, if set, names the step that puts the pool back when the change gets no further.
	Undo string `json:"undo,omitempty"`
	// Failure leads the reason that the step failed. Leaves names the state of a pool that has
	// got no further than it, and MayLeave does so where the pool could not be seen.
	Failure  string `json:"failure,omitempty"`
	Leaves   string `json:"leaves,omitempty"`
	MayLeave string `json:"mayLeave,omitempty"`
}

// Stepper is a provider some of whose changes take several writes.
type Stepper interface {
	// Steps makes no call, and is nil for a change of one write. It leaves out what the
	// pool already has, so that repeating a command finishes what was cut short, but
	// keeps a step whose task the next one relies on, as on a sign of a live controller.
	Steps(change Change) []WriteStep
}

// StepsOf gives the steps of a change, of which there is at least one.
func StepsOf(provider PoolAPI, change Change) []WriteStep {
	if stepper, ok := provider.(Stepper); ok {
		if steps := stepper.Steps(change); len(steps) > 0 {
			return steps
		}
	}
	return []WriteStep{{}}
}
