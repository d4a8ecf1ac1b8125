package eksrules

import (
	"fmt"
	"strings"
	"testing"

	"pooldeck/backend"
)

func says(t *testing.T, what string, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, want) || want == "" && text != "[]" {
		t.Errorf("%s: got %s, want %q", what, text, want)
	}
}

func TestReservedLabels(t *testing.T) {
	for want, keys := range map[string]string{
		"": `team kubernetes.io cluster.x-k8s.io/x notkubernetes.io/x kubernetes.io.example.com/x node.kubernetes.io/lifecycle
			a.node.kubernetes.io/x kubelet.kubernetes.io/x topology.kubernetes.io/zone beta.kubernetes.io/os vpc.eks.amazonaws.com/x`,
		"to itself":         "kubernetes.io/role kubernetes.io/os k8s.io/x eks.amazonaws.com/capacityType",
		"no new node would": "node-role.kubernetes.io/x node-restriction.kubernetes.io/x topology.kubernetes.io/rack app.kubernetes.io/name sigs.k8s.io/x mynode.kubernetes.io/x",
	} {
		for key := range strings.FieldsSeq(keys) {
			var added, copied, kept backend.Preview
			spec := backend.Spec{Labels: map[string]string{key: "v"}}
			ReviewEdits(&added, "EKS", backend.Spec{}, spec)
			says(t, key, added.Refusals, want)
			ReviewCopiedLabels(&copied, spec.Labels)
			says(t, key+" in a clone", copied.Refusals, want)
			ReviewEdits(&kept, "EKS", spec, spec)
			says(t, key+" left as it is", kept.Refusals, "")
		}
	}
}

func TestHardwareByName(t *testing.T) {
	for want, names := range map[hardware]string{
		{x86, plain}:  "t3a.small m7i-flex.large c6in.metal m7i.metal-24xl hpc7a.12xlarge i3en.large u-6tb1.metal u7i-12tb.224xlarge g4ad.xlarge dl1.24xlarge",
		{arm, plain}:  "a1.large t4g.nano c7g.xlarge c7gn.large m8gd.large x2gd.large im4gn.large is4gen.large hpc7g.4xlarge",
		{x86, nvidia}: "g4dn.xlarge g6e.xlarge gr6.4xlarge p4de.24xlarge p6-b200.48xlarge",
		{arm, nvidia}: "g5g.xlarge p6e-gb200.36xlarge",
		{x86, neuron}: "inf2.xlarge trn1n.32xlarge",
		{}:            "large c7g",
	} {
		for name := range strings.FieldsSeq(names) {
			if got, _ := hardwareOf(name); got != want {
				t.Errorf("%s is %q, want %q", name, got, want)
			}
		}
	}
}

func TestImageForAClone(t *testing.T) {
	const standard = "AL2023_x86_64_STANDARD"
	for _, test := range []struct {
		image, had, wanted, cluster string
		template                    bool
		want, warning, refusal      string
	}{
		{image: standard, had: "m6i.large", wanted: "c7g.xlarge m7g.large", want: "AL2023_ARM_64_STANDARD", warning: "must run on Arm"},
		{image: "AL2023_ARM_64_STANDARD", had: "m7g.large", wanted: "m6i.large", want: standard, warning: "must run on x86"},
		{image: standard, had: "m6i.large", wanted: "g6.xlarge", want: "AL2023_x86_64_NVIDIA", warning: "from " + standard + " to AL2023_x86_64_NVIDIA"},
		{image: standard, had: "m6i.large", wanted: "g5g.xlarge", want: "AL2023_ARM_64_NVIDIA", warning: "changes"},
		{image: standard, had: "m6i.large", wanted: "inf2.xlarge", want: "AL2023_x86_64_NEURON", warning: "changes"},
		{image: "AL2023_x86_64_NVIDIA", had: "g5.xlarge", wanted: "m6i.large", want: standard, warning: "changes"},
		{image: standard, had: "g5.xlarge", wanted: "g6.xlarge", want: standard},
		{image: standard, wanted: "m6i.large", template: true, want: standard},
		{image: standard, had: "m6i.large", wanted: "m6i.large c7g.large", refusal: "mix x86 and Arm"},
		{image: standard, had: "m6i.large", wanted: "m6i.large g5.xlarge", refusal: "need both"},
		{had: "m6i.large", wanted: "c7g.large", want: "AL2023_ARM_64_STANDARD", warning: "changes"},
		{had: "m6i.large", wanted: "c6i.large"},

		{image: "BOTTLEROCKET_x86_64", had: "m6i.large", wanted: "g5g.xlarge", want: "BOTTLEROCKET_ARM_64_NVIDIA", warning: "changes"},
		{image: "BOTTLEROCKET_x86_64", had: "m6i.large", wanted: "trn1.2xlarge", want: "BOTTLEROCKET_x86_64"},
		{image: "BOTTLEROCKET_x86_64_FIPS", had: "m6i.large", wanted: "c7g.large", want: "BOTTLEROCKET_ARM_64_FIPS", warning: "changes"},
		{image: "BOTTLEROCKET_x86_64_FIPS", had: "m6i.large", wanted: "inf2.xlarge", refusal: "no image like"},
		{image: "WINDOWS_CORE_2022_x86_64", had: "m6i.large", wanted: "c7i.large", want: "WINDOWS_CORE_2022_x86_64"},
		{image: "WINDOWS_CORE_2022_x86_64", had: "m6i.large", wanted: "c7g.large", refusal: "for Arm machines"},
		{image: "WINDOWS_FULL_2019_x86_64", had: "m6i.large", wanted: "g5.xlarge", refusal: "for x86 NVIDIA machines"},

		{image: "AL2_x86_64", had: "m5.large", wanted: "inf1.xlarge", cluster: "1.32", want: "AL2_x86_64_GPU", warning: "changes"},
		{image: "AL2_x86_64", had: "m5.large", wanted: "g5g.xlarge", cluster: "1.32", refusal: "no image like"},
		{image: "AL2_x86_64_GPU", had: "g5.xlarge", wanted: "g5.xlarge", cluster: "1.33", want: "AL2023_x86_64_NVIDIA", warning: "runs AL2023"},
		{image: "AL2_x86_64", had: "m5.large", wanted: "m5.large", cluster: "1.33", template: true, refusal: "new template"},

		{image: CustomImage, had: "m6i.large", wanted: "c7i.large", template: true, want: CustomImage},
		{image: CustomImage, had: "m6i.large", wanted: "c7g.large", template: true, refusal: "runs on x86"},
		{image: CustomImage, had: "m6i.large", wanted: "g5.xlarge", template: true, want: CustomImage, warning: "is not checked"},
		{image: CustomImage, wanted: "c7g.large", template: true, want: CustomImage, warning: "is not checked"},
		{had: "m6i.large", wanted: "c7g.large", template: true, refusal: "launch template's image"},
		{image: "AL2027_x86_64", had: "m6i.large", wanted: "c7g.large", refusal: "image type AL2027_x86_64"},
	} {
		var v backend.Preview
		name := fmt.Sprintf("%s from %s to %s", test.image, test.had, test.wanted)
		got := Original{test.image, strings.Fields(test.had), test.template, test.cluster}.ImageFor(&v, strings.Fields(test.wanted))
		says(t, name, v.Refusals, test.refusal)
		says(t, name, v.Warnings, test.warning)
		if test.refusal == "" && got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestOnlyALackOfCapacityIsCalledOne(t *testing.T) {
	for message, want := range map[string]string{
		"We currently do not have sufficient capacity to fulfill your request": "no capacity for its instance types",
		"You do not have sufficient permissions on the KMS key":                "the KMS key of their disks cannot be used",
		"You do not have sufficient access to perform this action":             "",
	} {
		if got, _ := LaunchHint(message); got.Cause != want {
			t.Errorf("%s: got %q, want %q", message, got.Cause, want)
		}
	}
}
