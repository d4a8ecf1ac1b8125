package views

import (
	"fmt"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
)

const (
	cloudsWord = "confirmed by the cloud only"
	// formerCloudsWord is how an earlier release, which never sets Unheard, journals it.
	formerCloudsWord = "by the cloud's word alone"
)

// unconfirmed is true of a success that the cluster could have spoken to, and did not.
func unconfirmed(o *store.Operation) bool {
	return o.Outcome == store.Succeeded && o.VerifiedBy == backend.ByCloud && (ops.ShowsOnNodes(o) || o.Action.OnNodes())
}

// verifier says who saw a success. It is "" where the journal does not know.
func verifier(o *store.Operation) string {
	switch {
	case unconfirmed(o):
		return cloudsWord
	case o.VerifiedBy != "":
		return "verified by the " + string(o.VerifiedBy)
	}
	return ""
}

// verification says who saw a success, and what they saw.
func verification(o *store.Operation) string {
	if o.Unheard || strings.Contains(o.Evidence, formerCloudsWord) || verifier(o) == "" {
		return o.Evidence
	}
	return strings.TrimSuffix(verifier(o)+": "+o.Evidence, ": ")
}

func verificationOfAll(batch []store.Operation) string {
	if len(batch) == 1 {
		return verification(&batch[0])
	}
	var verifiers []string
	counts := map[string]int{}
	for i := range batch {
		said := verifier(&batch[i])
		counts[said]++
		if counts[said] == 1 && said != "" {
			verifiers = append(verifiers, said)
		}
	}
	for i, said := range verifiers {
		if counts[said] < len(batch) {
			verifiers[i] = fmt.Sprintf("%d %s", counts[said], said)
		}
	}
	return strings.Join(verifiers, ", ")
}
