package eksrules

import "pooldeck/backend"

// GroupNames is EKS's rule, and Kubernetes' for the label that gives each node its group's name.
var GroupNames = &backend.NameRule{
	Pattern: `^[A-Za-z0-9]([A-Za-z0-9_-]{0,61}[A-Za-z0-9])?$`,
	Wants:   "1 to 63 letters, digits, - and _, with a letter or digit at each end",
}

// ResourceNames can name both a node group and the Kubernetes object that defines it.
var ResourceNames = &backend.NameRule{
	Pattern: `^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`,
	Wants:   "1 to 63 lower-case letters, digits and inner hyphens, which suit both Kubernetes and EKS",
}

// NodeLabel gives each node the name of its group.
const NodeLabel = "eks.amazonaws.com/nodegroup"
