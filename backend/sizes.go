package backend

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// Count is a size or node count that the cloud may not have given.
// The zero Count is unknown, which is not the same as Known(0).
type Count struct {
	N     int
	Known bool
}

// Known is the count n.
func Known(n int) Count { return Count{N: n, Known: true} }

// CountOf reads an optional number from the wire.
func CountOf[T ~int | ~int32 | ~int64](n *T) Count {
	if n == nil {
		return Count{}
	}
	return Known(int(*n))
}

// Or is c if it is known, else other.
func (c Count) Or(other Count) Count {
	if c.Known {
		return c
	}
	return other
}

// Is reports whether c is known to be n.
func (c Count) Is(n int) bool { return c == Known(n) }

func (c Count) String() string {
	if !c.Known {
		return "–"
	}
	return strconv.Itoa(c.N)
}

// MarshalJSON writes an unknown count as null.
func (c Count) MarshalJSON() ([]byte, error) {
	if !c.Known {
		return []byte("null"), nil
	}
	return strconv.AppendInt(nil, int64(c.N), 10), nil
}

// UnmarshalJSON reads null as unknown.
func (c *Count) UnmarshalJSON(data []byte) error {
	var n *int
	err := json.Unmarshal(data, &n)
	*c = CountOf(n)
	return err
}

// Mode says which of a pool's sizes are its owner's to set.
type Mode string

const (
	// Bounded pools have min ≤ desired ≤ max, and the cloud cannot tell
	// whether an autoscaler moves desired.
	Bounded Mode = "bounded"
	// Fixed pools have a desired size alone.
	Fixed Mode = "fixed"
	// Autoscaled pools have min and max alone.
	Autoscaled Mode = "autoscaled"
)

// Sizes is a pool's scaling config. A size that its Mode does not use is unknown.
type Sizes struct {
	Mode    Mode  `json:"mode"`
	Min     Count `json:"min"`
	Desired Count `json:"desired"`
	Max     Count `json:"max"`
}

func (s Sizes) String() string {
	switch s.Mode {
	case Fixed:
		return fmt.Sprintf("desired %s", s.Desired)
	case Autoscaled:
		return fmt.Sprintf("autoscaled, min %s, max %s", s.Min, s.Max)
	default:
		return fmt.Sprintf("min %s, desired %s, max %s", s.Min, s.Desired, s.Max)
	}
}

// AtZero reports whether the sizes ask for no nodes.
func (s Sizes) AtZero() bool {
	if s.Mode == Autoscaled {
		return s.Max.Is(0)
	}
	return s.Desired.Is(0)
}

// SizeRules are the sizes that a cloud accepts, beyond min ≤ desired ≤ max.
type SizeRules struct {
	LeastMin int   // the smallest min
	LeastMax int   // the smallest max
	Most     int   // the largest size of any kind; 0 leaves it to the cloud
	Only     []int // if set, the only desired sizes
	// CanSwitch is true where a pool can change between Fixed and Autoscaled.
	CanSwitch bool
}

// Suspended is what a suspend makes of sizes.
func (r SizeRules) Suspended(sizes Sizes) Sizes {
	zero := Known(0)
	switch {
	case sizes.Mode == Bounded:
		return Sizes{Mode: Bounded, Min: zero, Desired: zero, Max: sizes.Max}
	case sizes.Mode == Autoscaled && r.LeastMin == 0:
		return Sizes{Mode: Autoscaled, Min: zero, Max: zero}
	}
	return Sizes{Mode: Fixed, Desired: zero}
}
