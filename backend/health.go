package backend

import "time"

// Health sums up a pool's or cluster's issues.
type Health string

// The grades of health.
const (
	HealthOK      Health = "ok"
	HealthWarning Health = "warning"
	HealthFailing Health = "failing"
	HealthUnknown Health = "unknown"
)

// Rank orders health from worst, 0, to best.
func (h Health) Rank() int {
	switch h {
	case HealthFailing:
		return 0
	case HealthWarning:
		return 1
	case HealthOK:
		return 3
	default:
		return 2
	}
}

// Issue is one thing wrong.
type Issue struct {
	Severity Health // HealthWarning or HealthFailing
	Code     string // verbatim, known to us or not
	Message  string // the cloud's own words
	Cause    string // a plain sentence; empty for a code we do not know
	Hint     string // the next thing to try
	Since    time.Time
	// Fix is the action that Hint proposes, if pooldeck has it.
	Fix Action
}

// Event is something that happened to a pool.
type Event struct {
	At      time.Time `json:"at"`
	Origin  string    `json:"origin"` // "Auto Scaling", "pooldeck", …
	Status  string    `json:"status"`
	Summary string    `json:"summary"`
	Detail  string    `json:"detail,omitempty"`
	Failed  bool      `json:"failed"`
}

// Node is a machine as its cloud sees it.
type Node struct {
	ID       string // the instance id, which ends its Kubernetes providerID
	Name     string // its name in Kubernetes, if the cloud knows it
	Zone     string
	Type     string
	Spot     bool
	State    string // the cloud's own word
	Launched time.Time
	Error    string
}
