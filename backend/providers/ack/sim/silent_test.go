package acksim

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"pooldeck/backend/sim"
)

func TestWhatACKFillsInAndIgnores(t *testing.T) {
	c := New(sim.Options{})
	home := c.clusterNamed("shop-cn")
	managed := c.seed(home, "managed", "ecs.g7.large", 0, object{"management": object{"enable": true, "upgrade_config": object{"auto_upgrade": false}}})
	if got := part(managed.document, "management"); got["auto_repair"] != true || got["auto_upgrade"] != true || got["auto_vul_fix"] != true {
		t.Errorf("a managed pool got %v", got)
	}
	auto := c.seed(home, "auto", "ecs.g7.large", 0, autoscaled(0, 3), spot, object{"auto_mode": object{"enable": true}})
	after := mustEdit(auto.definition, merged(tainted("a", "b"), object{"management": object{"enable": true, "auto_repair": false}}))
	if got := fmt.Sprintf("%q %v %d %d", after.Group.SpotStrategy, part(after.document, "management")["auto_repair"], after.AutoScaling.Max, len(after.Kubernetes.Taints)); got != `"" true 3 1` {
		t.Errorf("a pool in auto mode got %s", got)
	}
}

func TestWhatADeleteLeavesRunning(t *testing.T) {
	c := New(sim.Options{})
	home := c.clusterNamed("shop-cn")
	home.named("api").nodes[0].attached = true
	for name, want := range map[string]int{"api": 0, "legacy": 1, "db": 3} {
		request := httptest.NewRequest(http.MethodDelete, "/", nil)
		request.SetPathValue("cluster", home.id)
		request.SetPathValue("pool", home.named(name).id)
		if _, refused := onPool((*Cloud).deletePool)(c, &call{Request: request, params: url.Values{"force": {"true"}}, now: time.Now()}); refused != nil {
			t.Fatal(refused)
		}
		if left := c.Unreleased(inShop(name)); len(left) != want {
			t.Errorf("deleting %s left %v, want %d", name, left, want)
		}
	}
}
