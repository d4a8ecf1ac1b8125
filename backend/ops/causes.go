package ops

import (
	"cmp"
	"errors"
	"slices"

	"pooldeck/backend"
)

// quoted is an error whose kind is hidden from whoever decides by it, and that is still a cause to be said once.
type quoted struct{ error }

// taskDetail passes on a cloud's words on its task, with the failure that they quote.
type taskDetail backend.Task

func (t taskDetail) String() string { return t.Detail }

// causeIn is the failure that a reason quotes, or nil.
func causeIn(data any) *backend.Error {
	switch data := data.(type) {
	case error:
		if hidden, ok := errors.AsType[quoted](data); ok {
			data = hidden.error
		}
		return backend.ErrorIn(data)
	case given:
		return cmp.Or(backend.Map(data.data[:], causeIn)...)
	case taskDetail:
		return data.Cause
	case clusterUnheard:
		return data.why
	case cloudsWord:
		return data.cluster.why
	case halfDone:
		return causeIn(data.cause)
	}
	return nil
}

// Cause is the failure that the refusal quotes, or nil.
func (r Refusal) Cause() *backend.Error { return causeIn(r.Note) }

// Unreadable gathers the steps whose pools could not be read, where several were stopped by one thing, and gives the rest as they are.
func (p *Plan) Unreadable() (together []backend.Cause[*Step], rest []*Step) {
	together = slices.DeleteFunc(backend.ByCause(p.Steps, func(step *Step) (backend.Address, *backend.Error) { return step.Ref.Address, step.unread }),
		func(cause backend.Cause[*Step]) bool { return len(cause.Stopped) == 1 })
	gathered := map[*Step]bool{}
	for _, cause := range together {
		for _, step := range cause.Stopped {
			gathered[step] = true
		}
	}
	return together, slices.DeleteFunc(slices.Clone(p.Steps), func(step *Step) bool { return gathered[step] })
}

// PlacesOf names the steps' pools briefly.
func PlacesOf(steps []*Step) string {
	return backend.Places(backend.Map(steps, func(step *Step) backend.Address { return step.Ref.Address }))
}

// Unchecked gathers the steps of the impacts that have a Cause.
func Unchecked(impacts []*Impact) []backend.Cause[*Step] {
	steps, causeOf := []*Step{}, map[*Step]*backend.Error{}
	for _, impact := range impacts {
		steps, causeOf[impact.Step] = append(steps, impact.Step), impact.Cause
	}
	return backend.ByCause(steps, func(step *Step) (backend.Address, *backend.Error) { return step.Ref.Address, causeOf[step] })
}
