package backend

import (
	"fmt"
	"math"
)

// Size words what a type has: "4 vCPU, 16 GiB, 1 GPU".
func (t InstanceType) Size() string {
	text := fmt.Sprintf("%d vCPU, %g GiB", t.CPUs, math.Round(float64(t.MemoryMiB)/102.4)/10)
	if t.GPUs > 0 {
		text += ", " + Counted(t.GPUs, "GPU")
	}
	return text
}

// Room words a subnet's free addresses, and says if they are public.
func (s Subnet) Room() string {
	text := s.FreeAddresses.String() + " free IPs"
	if s.Public {
		text += ", public"
	}
	return text
}
