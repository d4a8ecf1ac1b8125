package karpentersim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	budgetNodes = regexp.MustCompile(`^(100%|\d\d?%|\d+)$`)
	period      = regexp.MustCompile(`^(\d+[hms])+$`)
	effects     = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	operators   = []string{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"}
	policies    = []string{"WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"}
)

func (s *poolSpec) setDefaults() {
	d := &s.Disruption
	if d.ConsolidationPolicy == "" && d.ConsolidateAfter == "" && d.Budgets == nil {
		d.ConsolidateAfter = "0s"
	}
	d.ConsolidationPolicy = cmp.Or(d.ConsolidationPolicy, "WhenEmptyOrUnderutilized")
	if d.Budgets == nil {
		d.Budgets = []budget{{}}
	}
	for i := range d.Budgets {
		d.Budgets[i].Nodes = cmp.Or(d.Budgets[i].Nodes, "10%")
	}
	s.Template.Spec.ExpireAfter = cmp.Or(s.Template.Spec.ExpireAfter, "720h")
}

// quantity reads a limit, which is a whole number or a string.
func quantity(raw json.RawMessage) (resource.Quantity, error) {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return resource.ParseQuantity(text)
	}
	whole, err := strconv.ParseInt(string(raw), 10, 64)
	return *resource.NewQuantity(whole, resource.DecimalSI), err
}

type faults struct{ field.ErrorList }

func (f *faults) unless(holds bool, path string, value any, why string) {
	if !holds {
		f.ErrorList = append(f.ErrorList, field.Invalid(field.NewPath(path), value, why))
	}
}

// refusal checks no more than the CRD does: a limit may be negative or misspelt, and a taint repeated.
// Former is nil for a new pool.
func refusal(p, former *nodePool) error {
	f := faults{apivalidation.ValidateObjectMeta(&p.ObjectMeta, false, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))}
	f.checkSizes(p.Spec)
	f.checkTemplate(p.Spec.Template)
	f.checkDisruption(p.Spec.Disruption)
	if former != nil {
		was, is := former.Spec.Template.Spec.NodeClassRef, p.Spec.Template.Spec.NodeClassRef
		f.unless(was.Group == is.Group && was.Kind == is.Kind, "spec.template.spec.nodeClassRef", "object", "its group and kind are immutable")
		f.unless((former.Spec.Replicas == nil) == (p.Spec.Replicas == nil), "spec", "object", "Cannot transition NodePool between static and dynamic provisioning modes")
		f.unless(p.UID == former.UID, "metadata.uid", p.UID, "field is immutable")
		f.unless(p.Name == former.Name, "metadata.name", p.Name, "field is immutable")
	}
	if len(f.ErrorList) > 0 {
		return apierrors.NewInvalid(groupVersion.WithKind(poolKind).GroupKind(), p.Name, f.ErrorList)
	}
	return nil
}

func (f *faults) checkSizes(s poolSpec) {
	for name, raw := range s.Limits {
		_, err := quantity(raw)
		f.unless(err == nil, "spec.limits."+name, string(raw), "should be an integer or a quantity")
		f.unless(s.Replicas == nil || name == "nodes", "spec", "object", "only 'limits.nodes' is supported on static NodePools")
	}
	if s.Replicas != nil {
		f.unless(*s.Replicas >= 0, "spec.replicas", *s.Replicas, "should be greater than or equal to 0")
		f.unless(s.Weight == nil, "spec", "object", "'weight' is not supported on static NodePools")
	}
	if s.Weight != nil {
		f.unless(1 <= *s.Weight && *s.Weight <= 100, "spec.weight", *s.Weight, "should be from 1 to 100")
	}
}

func restricted(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return key == corev1.LabelHostname || key != capacityLabel && strings.HasSuffix(domain, groupVersion.Group)
}

func (f *faults) checkTemplate(t template) {
	const spec = "spec.template.spec."
	for key, value := range t.Metadata.Labels {
		f.unless(!restricted(key), "spec.template.metadata.labels", "object", fmt.Sprintf("label %q is restricted", key))
		f.unless(len(validation.IsValidLabelValue(value)) == 0, "spec.template.metadata.labels."+key, value, "should be a label's value")
	}
	for _, taint := range slices.Concat(t.Spec.Taints, t.Spec.StartupTaints) {
		f.unless(len(validation.IsQualifiedName(taint.Key)) == 0, spec+"taints.key", taint.Key, "should be a qualified name")
		f.unless(taint.Value == "" || len(validation.IsQualifiedName(taint.Value)) == 0, spec+"taints.value", taint.Value, "should be a qualified name")
		f.unless(slices.Contains(effects, taint.Effect), spec+"taints.effect", taint.Effect, "unsupported value")
	}
	f.unless(t.Spec.Requirements != nil, spec+"requirements", "null", "Required value")
	for _, r := range t.Spec.Requirements {
		f.unless(!restricted(r.Key), spec+"requirements.key", r.Key, fmt.Sprintf("label %q is restricted", r.Key))
		f.unless(slices.Contains(operators, r.Operator), spec+"requirements.operator", r.Operator, "unsupported value")
		if r.Operator == "In" {
			f.unless(len(r.Values) > 0, spec+"requirements", "array", "the operator 'In' must have a value")
			f.unless(r.MinValues == nil || len(r.Values) >= *r.MinValues, spec+"requirements", "array", "there are fewer values than 'minValues'")
		}
	}
	class := t.Spec.NodeClassRef
	f.unless(class.Group != "" && class.Kind != "" && class.Name != "", spec+"nodeClassRef", "object", "group, kind and name may not be empty")
	f.unless(periodOrNever(t.Spec.ExpireAfter), spec+"expireAfter", t.Spec.ExpireAfter, "should be a duration, or Never")
	grace := t.Spec.TerminationGracePeriod
	f.unless(grace == "" || period.MatchString(grace), spec+"terminationGracePeriod", grace, "should be a duration")
}

func periodOrNever(text string) bool { return text == "Never" || period.MatchString(text) }

func (f *faults) checkDisruption(d disruption) {
	const path = "spec.disruption."
	f.unless(slices.Contains(policies, d.ConsolidationPolicy), path+"consolidationPolicy", d.ConsolidationPolicy, "unsupported value")
	f.unless(periodOrNever(d.ConsolidateAfter), path+"consolidateAfter", d.ConsolidateAfter, "should be a duration, or Never")
	for _, b := range d.Budgets {
		f.unless(budgetNodes.MatchString(b.Nodes), path+"budgets.nodes", b.Nodes, "should be a count or a percentage")
		f.unless((b.Schedule == "") == (b.Duration == ""), path+"budgets", "array", "'schedule' must be set with 'duration'")
	}
}

// runtimeFault is what only the controller finds wrong with a template.
func (t template) runtimeFault() string {
	for key := range t.Metadata.Labels {
		if len(validation.IsQualifiedName(key)) > 0 {
			return fmt.Sprintf("invalid key name %q in labels", key)
		}
	}
	taints := slices.Concat(t.Spec.Taints, t.Spec.StartupTaints)
	for i, taint := range taints {
		if slices.ContainsFunc(taints[:i], func(earlier corev1.Taint) bool { return earlier.MatchTaint(&taint) }) {
			return fmt.Sprintf("duplicate taint Key/Effect pair %s=%s", taint.Key, taint.Effect)
		}
	}
	return ""
}
