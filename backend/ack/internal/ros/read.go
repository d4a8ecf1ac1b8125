// Package ros translates between ROS templates and ACK's node pool API.
package ros

import (
	"errors"

	"pooldeck/backend"
)

// Read makes the body of CreateClusterNodePool from a template.
func Read(template backend.Template) (pool backend.NewPool, warnings []string, err error) {
	return pool, nil, errors.ErrUnsupported
}

// Export writes the reply of DescribeClusterNodePoolDetail as a template.
func Export(poolJSON []byte) (file []byte, omitted []string, err error) {
	return nil, nil, errors.ErrUnsupported
}
