package acksim

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend/sim"
)

func inShop(name string) sim.Key {
	return sim.Key{Region: "cn-hangzhou", Cluster: "shop-cn", Name: name}
}

// wantReply calls an operation from behind the gateway.
func wantReply(t *testing.T, c *Cloud, serve operation, key sim.Key, params url.Values, words ...string) {
	t.Helper()
	home, request := c.clusterNamed(key.Cluster), httptest.NewRequest(http.MethodGet, "/", nil)
	request.SetPathValue("cluster", home.id)
	request.SetPathValue("pool", home.named(key.Name).id)
	reply, refused := serve(c, &call{Request: request, params: params, now: time.Now()})
	if refused != nil {
		reply = refused.shape("")
	}
	for _, word := range words {
		if got := string(sim.JSON(reply)); !strings.Contains(got, word) {
			t.Errorf("no %s in %s", word, got)
		}
	}
}

func removing(id string) url.Values {
	return url.Values{"instance_ids": {`["` + id + `"]`}, "release_node": {"true"}}
}

func TestRemovingNodes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, feed := New(sim.Options{Step: time.Second}), inShop("feed")
		machines := c.Machines(feed)
		wantReply(t, c, onPool((*Cloud).describePool), feed, nil, `"total_nodes":4`, `"healthy_nodes":4`, `"offline_nodes":2`)
		wantReply(t, c, onPool((*Cloud).removeNodes), feed, removing("i-0"), "is not in nodepool")
		wantReply(t, c, onPool((*Cloud).removeNodes), feed, removing(machines[1].ID), "task_id")
		wantReply(t, c, onPool((*Cloud).removeNodes), feed, removing(machines[2].ID), "InvalidNodePoolStatus.Forbidden", "removing_nodes")
		time.Sleep(time.Second)
		wantReply(t, c, onPool((*Cloud).describePool), feed, nil, `"desired_size":3`, `"total_nodes":3`, `"offline_nodes":1`, `"state":"active"`)

		workers := inShop("workers")
		c.Resize(workers, 4, 0, 20)
		for range 2 {
			wantReply(t, c, onPool((*Cloud).removeNodes), workers, removing(c.Machines(workers)[0].ID), "task_id")
			time.Sleep(time.Second)
			wantReply(t, c, onPool((*Cloud).describePool), workers, nil, `"total_nodes":4`)
		}

		subscribed := c.Machines(inShop("db"))[0].ID
		wantReply(t, c, onPool((*Cloud).removeNodes), inShop("db"), removing(subscribed), "task_id")
		if got := slices.Concat(c.Unreleased(feed), c.Unreleased(inShop("db"))); !slices.Equal(got, []string{subscribed}) {
			t.Errorf("unreleased: %v", got)
		}
	})
}

func TestAMachineThatNeverJoinsIsHealthyAndUnlisted(t *testing.T) {
	c, api := New(sim.Options{}), inShop("api")
	c.SetNeverJoins(api, true)
	c.Resize(api, 0, 5, 0)
	machines := c.Machines(api)
	c.KillNode(api, machines[0].ID, time.Now())
	wantReply(t, c, onPool((*Cloud).describePool), api, nil, `"healthy_nodes":5`, `"offline_nodes":1`)
	wantReply(t, c, inCluster((*Cloud).listNodes), api, url.Values{"instanceIds": {machines[0].ID + "," + machines[4].ID}}, `"total_count":1`, `"node_status":"Unknown"`)
}
