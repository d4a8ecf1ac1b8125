package ops

import (
	"time"

	"pooldeck/backend"
)

// Note is one thing that a plan has to say: a warning, or the reason for a refusal
// or a skip. It holds only what its sentence uses, so equal notes read the same.
type Note struct {
	kind         *noteKind
	name, place  string
	command      string
	operation    int64
	count, bound int
	sizes        backend.Sizes
	record       backend.Record // as [cited] gives it
	// quote is words from elsewhere: a provider's, an error's or the journal's.
	quote string
}

// Refusal is a reason not to write, with its remedy.
type Refusal struct {
	Note
	// Override is empty when nothing lifts the refusal.
	Override backend.Override
}

// Skip says why there is nothing to do, and what leaves that in doubt.
type Skip struct {
	Note
	changing bool
	gaps     []string
}

func quoting(words string) Note { return Note{kind: quoted, quote: words} }

// cited is as much of a record as a note shows.
func cited(kept *backend.Record) backend.Record {
	return backend.Record{Sizes: kept.Sizes, Actor: kept.Actor, At: kept.At.UTC().Truncate(time.Minute)}
}

func (s *Step) warn(note Note)   { s.Warnings = append(s.Warnings, note) }
func (s *Step) refuse(note Note) { s.Refusals = append(s.Refusals, Refusal{Note: note}) }
func (s *Step) skip(note Note)   { s.Skipped = Skip{Note: note} }

// refuseInstead takes back a skip.
func (s *Step) refuseInstead(note Note) {
	s.Skipped = Skip{}
	s.refuse(note)
}

// Skips reports whether there is nothing to do.
func (s *Step) Skips() bool { return s.Skipped.kind != nil }
