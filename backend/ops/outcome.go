package ops

import (
	"pooldeck/backend"
	"pooldeck/backend/store"
)

// verdict is how an operation stands. Running means that it is too early to say.
type verdict struct {
	outcome store.Outcome
	// reason is the progress, the cause of a failure, or the evidence of a success.
	reason reason
	// overdue takes its place if the time runs out now, as it does once stalled.
	overdue reason
	stalled bool
	warning reason
	by      backend.Reporter
	// open is true of an Unknown that a later look may settle, and watchable if the cloud may still be at work.
	open, watchable bool
}

func running(status reason) verdict { return verdict{outcome: store.Running, reason: status} }
func failed(cause reason) verdict   { return verdict{outcome: store.Failed, reason: cause} }
func unknown(cause reason) verdict  { return verdict{outcome: store.Unknown, reason: cause} }

func outOfSight(cause reason) verdict {
	return verdict{outcome: store.Unknown, reason: cause, open: true}
}

func verified(by backend.Reporter, evidence reason) verdict {
	return verdict{outcome: store.Succeeded, by: by, reason: evidence}
}

// reason is something that a running or ended operation has to say. It stays data
// until the journal needs its sentence, which outcome_words.go has.
type reason interface{ String() string }

// A kind of reason has the types of its data in its own, and is a reason once it is given them.
type (
	fact                 string
	factOf[A any]        string
	factOf2[A, B any]    string
	factOf3[A, B, C any] string
)

// given is a kind of reason with its data. Equal ones read the same.
type given struct {
	kind  string
	data  [3]any
	count int
}

func (kind factOf[A]) with(a A) reason          { return given{string(kind), [3]any{a}, 1} }
func (kind factOf2[A, B]) with(a A, b B) reason { return given{string(kind), [3]any{a, b}, 2} }
func (kind factOf3[A, B, C]) with(a A, b B, c C) reason {
	return given{string(kind), [3]any{a, b, c}, 3}
}

// The reasons whose sentences vary with their data.
type (
	// nodeTally is a pool's nodes against those wanted, of which some were down beforehand.
	nodeTally struct {
		pool            *backend.Pool
		wanted, excused int
	}
	nodeShortfall  nodeTally
	clusterUnheard struct{ why *backend.Error }
	cloudsWord     struct {
		evidence reason
		cluster  clusterUnheard
	}
	// arrival is how far a taint or label has come.
	arrival struct {
		live    int
		without []string
	}
	nodeWorkLeft struct {
		unchanged []string
		pods      int
		earlier   string // the operation's error until now
	}
	// halfDone is an operation of several steps that stopped between them, with the command that finishes it, if any.
	halfDone struct {
		cause   reason
		left    []reason
		command string
	}
	turnsDone []store.Replacement
)
