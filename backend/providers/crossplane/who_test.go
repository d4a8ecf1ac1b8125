package crossplane

import (
	"testing"
	"time"

	"pooldeck/backend"
)

func TestWhoDidIt(t *testing.T) {
	inDemo(t, "the login is asked for once, and needs no right", func(w world) {
		w.cloud.Deny("*")
		w.equal("user", must(w.Identity(w.Context())), "sandbox")
		w.equal("user again", must(w.Identity(w.Context())), "sandbox")
		w.equal("calls", w.front.Calls(), 1)
		w.equal("writes", len(w.front.Writes()), 0)
	})
	inDemo(t, "a cluster that cannot say", func(w world) {
		w.cloud.Withdraw("authentication.k8s.io")
		for range 2 {
			_, err := w.Identity(w.Context())
			w.equal("kind", backend.KindOf(err), backend.KindUnsupported)
		}
		w.equal("calls", w.front.Calls(), 1)
	})
	inDemo(t, "each field manager's last write", func(w world) {
		edits := func(pool string) (lines []string) {
			for _, event := range must(w.Events(w.Context(), w.pool(pool))) {
				if event.By != "" {
					lines = append(lines, event.By+" "+event.Status+": "+event.Detail)
				}
			}
			return lines
		}
		w.equal("the demo's", edits("lake-etl")[0], "kubectl-edit edited: this field manager owns spec.forProvider.scalingConfig.desiredSize")
		w.complete(w.scale(ingress, 2, 3, 7))
		time.Sleep(time.Minute)
		w.kubectl(ingress, `{"spec": {"forProvider": {"scalingConfig": {"minSize": 1}}}}`)
		w.says(edits(ingress)[0], "kubectl-patch edited: this field manager owns spec.forProvider.scalingConfig.minSize")
		w.says(edits(ingress)[1], "pooldeck edited: this field manager owns spec.forProvider.scalingConfig.maxSize")
	})
}
