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

func running(news reason) verdict  { return verdict{outcome: store.Running, reason: news} }
func failed(cause reason) verdict  { return verdict{outcome: store.Failed, reason: cause} }
func unknown(cause reason) verdict { return verdict{outcome: store.Unknown, reason: cause} }

func outOfSight(cause reason) verdict {
	return verdict{outcome: store.Unknown, reason: cause, open: true}
}

func verified(by backend.Reporter, evidence reason) verdict {
	return verdict{outcome: store.Succeeded, by: by, reason: evidence}
}

// reason is something that a running or ended operation has to say. It stays data
// until the journal needs its sentence, which outcome_words.go has.
type reason interface{ String() string }

type (
	// fact is a kind of reason that needs no data, and factOf one that needs a single value.
	fact            string
	factOf[T any]   string
	factWith[T any] struct {
		kind  factOf[T]
		value T
	}

	// nodeTally is a pool's nodes against those wanted, of which some were down beforehand.
	nodeTally struct {
		pool            *backend.Pool
		wanted, excused int
	}
	nodeShortfall nodeTally
	growthFailed  struct {
		nodeTally
		cause string
	}
	nodesToGo struct {
		count  int
		keptBy string
	}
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
	stalledArrival arrival
	nodeWorkLeft   struct {
		unchanged []string
		pods      int
		earlier   string // the operation's error until now
	}
	tagRefused struct {
		cause      error
		misleading *backend.Record
	}
	localRecordOnly struct {
		why    tagRefused
		resume string // the command
	}
	mayStillComplete struct {
		cause     reason
		operation int64
	}

	// halfDone is an operation of several steps that stopped between them, with the command that finishes it, if any.
	halfDone struct {
		cause   reason
		left    []reason
		command string
	}
	notTakenBack struct {
		cause   error
		mayHave string
	}

	onMachine struct {
		news    reason
		machine string
	}
	turnsDone []store.Replacement
	// turnSize is a desired size that a replace did not expect.
	turnSize struct {
		machine  string
		has      backend.Count
		expected int
	}
	notRaised       turnSize
	notShrunk       turnSize
	sizeMoved       turnSize
	noSuccessorDue  turnSize
	leftRaised      turnSize
	successorFailed struct{ machine, cause string }
	successorLate   struct {
		machine string
		nodes   nodeShortfall
	}
	leftOnNode struct {
		node string
		left reason
	}
)

func (kind factOf[T]) with(value T) reason { return factWith[T]{kind, value} }
