package backend

// Makeup describes a pool whose controller chooses its machines.
type Makeup struct {
	// Use is what its machines add up to, for cpu, memory, nodes and every resource that is limited.
	Use Limits
	// Full are the resources whose limit that has reached.
	Full []string
	// TurnedAway are the pods, as namespace/name, that the controller says a limit has kept out.
	TurnedAway []string
	// Spot and Drifted count machines. One that has drifted is due to be replaced.
	Spot, Drifted int
	// Budgets say, a phrase each, how many nodes the controller may replace at a time.
	Budgets []string
	// AnyType is true where the definition names no instance type, so the pool's are only those that run.
	AnyType bool
	// Requirements bound the labels of a new node. Labels in OpenDomains, or
	// below them, can have any value that those leave open.
	Requirements []Requirement
	OpenDomains  []string
}

// Requirement is a rule for one label, with Kubernetes' operators, and Gte and Lte.
type Requirement struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values,omitempty"`
}
