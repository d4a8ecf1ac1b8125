package gitops

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend"
)

func TestEditsAreThoseOfTheSpecsManagers(t *testing.T) {
	var meta metav1.ObjectMeta
	if err := json.Unmarshal([]byte(`{"creationTimestamp": "2026-01-01T01:00:00Z", "managedFields": [
		{"manager": "helm", "time": "2026-01-01T01:00:00Z", "fieldsV1": {"f:spec": {".": {}, "f:weight": {}, "f:template": {"f:spec": {}}}}},
		{"manager": "kubectl-edit", "time": "2026-01-01T02:00:00Z", "fieldsV1": {"f:spec": {"f:limits": {".": {}, "f:cpu": {}}}}},
		{"manager": "karpenter", "time": "2026-01-01T03:00:00Z", "fieldsV1": {"f:metadata": {"f:annotations": {}}}},
		{"manager": "karpenter", "time": "2026-01-01T04:00:00Z", "subresource": "status", "fieldsV1": {"f:status": {}}},
		{"manager": "undated", "subresource": "scale", "fieldsV1": {"f:spec": {"f:replicas": {}}}},
		{"manager": "bare", "time": "2026-01-01T05:00:00Z"}]}`), &meta); err != nil {
		t.Fatal(err)
	}
	got := backend.Map(Edits("NodePool", &meta), func(e backend.Event) string { return fmt.Sprintln(e.At.Hour(), e.Summary, e.By, e.Detail) })
	if want := []string{
		"1 NodePool created helm this field manager owns spec.{template, weight}\n",
		"2 NodePool edited kubectl-edit this field manager owns spec.limits.cpu\n",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
