package eksrules

import (
	"regexp"
	"slices"
	"strings"
)

type architecture string

const (
	x86 architecture = "x86"
	arm architecture = "Arm"
)

// accelerator is a device whose driver comes with the image.
type accelerator string

const (
	plain  accelerator = ""
	nvidia accelerator = "NVIDIA"
	neuron accelerator = "Neuron"
)

// hardware is what an instance type asks of an image.
type hardware struct {
	architecture
	accelerator
}

func (h hardware) String() string {
	return strings.TrimSpace(string(h.architecture) + " " + string(h.accelerator))
}

// instanceType takes apart EC2's names: series, generation, options and size.
var instanceType = regexp.MustCompile(`^([a-z]+)(?:-?\d+)([a-z0-9-]*)\.[a-z0-9-]+$`)

// hardwareOf goes by the name, which needs no EC2 permission and knows generations yet to come.
func hardwareOf(name string) (h hardware, known bool) {
	parts := instanceType.FindStringSubmatch(name)
	if parts == nil {
		return h, false
	}
	series, options := parts[1], parts[2]
	h.architecture = x86
	// g is Graviton, and -gb is NVIDIA's Grace.
	if series == "a" || strings.HasPrefix(options, "g") || strings.Contains(options, "-gb") {
		h.architecture = arm
	}
	switch {
	case strings.HasPrefix(name, "g4ad."): // its GPU is AMD's
	case series == "g", series == "gr", series == "p":
		h.accelerator = nvidia
	case series == "inf", series == "trn":
		h.accelerator = neuron
	}
	return h, true
}

// hardwareIn lists each kind once. It passes over what is no instance type, which EKS refuses by itself.
func hardwareIn(names []string) (kinds []hardware) {
	for _, name := range names {
		if h, known := hardwareOf(name); known && !slices.Contains(kinds, h) {
			kinds = append(kinds, h)
		}
	}
	return kinds
}
