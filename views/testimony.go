package views

import (
	"fmt"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
)

const cloudsWord = "by the cloud's word alone"

// unconfirmed is true of a success that the cluster could have spoken to, and did not.
func unconfirmed(o *store.Operation) bool {
	return o.Outcome == store.Succeeded && o.VerifiedBy == backend.ByCloud && (ops.ShowsOnNodes(o) || o.Action.OnNodes())
}

// witness says who saw a success. It is "" where the journal does not know.
func witness(o *store.Operation) string {
	switch {
	case unconfirmed(o):
		return cloudsWord
	case o.VerifiedBy != "":
		return "verified by the " + string(o.VerifiedBy)
	}
	return ""
}

// testimony says who saw a success, and what they saw.
func testimony(o *store.Operation) string {
	if strings.Contains(o.Evidence, witness(o)) {
		return o.Evidence
	}
	return strings.TrimSuffix(witness(o)+": "+o.Evidence, ": ")
}

func testimonyOfAll(batch []store.Operation) string {
	if len(batch) == 1 {
		return testimony(&batch[0])
	}
	var witnesses []string
	counts := map[string]int{}
	for i := range batch {
		said := witness(&batch[i])
		if counts[said]++; counts[said] == 1 && said != "" {
			witnesses = append(witnesses, said)
		}
	}
	for i, said := range witnesses {
		if counts[said] < len(batch) {
			witnesses[i] = fmt.Sprintf("%d %s", counts[said], said)
		}
	}
	return strings.Join(witnesses, ", ")
}
