package ui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/internal/config"
	"pooldeck/internal/sandbox"
)

// imagine shows a changed copy of the snapshot, until the fleet next has news.
func (c *console) imagine(change func(*fleet.Snapshot)) {
	now := c.snapshot
	c.snapshot = &fleet.Snapshot{Sources: slices.Clone(now.Sources), Clusters: slices.Clone(now.Clusters), Pools: slices.Clone(now.Pools)}
	change(c.snapshot)
	c.catchUp()
}

func TestTheTableSaysWhyAtEveryWidth(t *testing.T) {
	drive(t, setup{Options: sandbox.Options{Clouds: config.Types}}, func(c *console) {
		c.resize(120, 35)
		c.seeRow(`POOL +CLUSTER +HEALTH↑ +NODES +MIN +MAX +COST/H +CPU +PENDING +WHY`)
		c.seeRow(`▸ gateway +orders +✖ failing .* 0/3 +2 +6 +\$0\.\d\d +– +0 +3 nodes NotReady for 3 h`)
		c.seeRow(`queue .* 3/3 +1 +3 +\S+ +\d+% +12 +at max, 12 pods pending`)
		c.seeRow(`gpu .* – +3 +no g5.xlarge capacity in eu-west-1a`)
		c.seeRow(`packers .* ip-[-\d]+ NotReady for 3 h`)
		c.seeRow(`lake-etl .* –/9 +2 +12 +– +– +– `)
		c.find("name:gpu")
		c.seeRow(`gpu .* \d+% +3 `)

		c.resize(80, 24)
		c.find("name:packers")
		c.seeRow(`POOL +CLUSTER +HEALTH↑ +NODES +WHY`)
		c.seeRow(`packers +orders +▲ warning .* 3/4 +ip-[-\d]+ NotReady, 3 h`)
		c.find("cluster:orders")
		c.seeRow(`cache +orders .* ip-[-\d]+ DiskPressure`)
	})
}

func TestPoolsOfOneNameCanBeToldApart(t *testing.T) {
	for name, other := range map[string]backend.Address{
		"cluster": {Source: "aws-prod", Region: "ap-southeast-1", Cluster: "production-cluster-us", Pool: "workers"},
		"region":  {Source: "aws-prod", Region: "ap-southeast-2", Cluster: "production-cluster-eu", Pool: "workers"},
		"source":  {Source: "aws-dev", Region: "ap-southeast-1", Cluster: "production-cluster-eu", Pool: "workers"},
	} {
		drive(t, setup{}, func(c *console) {
			c.resize(80, 24)
			c.imagine(func(s *fleet.Snapshot) {
				pool, cluster := *s.Pools[0], *s.Clusters[0]
				s.Pools, s.Clusters = nil, nil
				for _, address := range []backend.Address{{Source: "aws-prod", Region: "ap-southeast-1", Cluster: "production-cluster-eu", Pool: "workers"}, other} {
					pool.Address = address
					cluster.Ref = pool.ClusterRef()
					s.Pools, s.Clusters = append(s.Pools, new(pool)), append(s.Clusters, new(cluster))
				}
			})
			lines := strings.Split(c.text(), "\n")
			if first, second := []rune(lines[3])[3:], []rune(lines[4])[3:]; slices.Equal(first, second) {
				t.Errorf("by %s:\n%s", name, c.text())
			}
		})
	}
}

func TestAPoolThatIsNotJudgedYetIsUnknown(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:apps")
		c.imagine(func(s *fleet.Snapshot) {
			s.Pools = []*backend.Pool{new(*c.screen().Subject().Pool)}
			s.Pools[0].Health = backend.HealthUnknown
		})
		c.see("◇ unknown", "Health not known yet")
		c.seeNo("ACTIVE")
	})
}

func TestTheCloudsWordIsMarkedEverywhere(t *testing.T) {
	drive(t, setup{cloudOnly: true}, func(c *console) {
		c.find("name:apps")
		c.see("~3/3", "3 machines · ~3 Ready", "ready ~3", "by choice")
		c.keys("tab")
		c.see("ready ~3", "~3 of 8")
		c.keys("s")
		c.see("~3/3")
		c.keys("+ enter")
		c.confirm()
		c.see("Scale of dev/apps succeeded, ", "confirmed by the cloud only")
		c.keys("3")
		c.see("Scale succeeded", "confirmed by the cloud only")
		c.seeNo("verified")
		c.keys("2")
		c.find("name:dev")
		c.see("~8/8", "~4/4")
		c.keys("4")
		c.see("● ok", "cloud only", "by choice")
		c.seeNo("▲")
	})
}

func TestAWriteSaysWhoVerifiedIt(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:apps")
		c.keys("s + enter")
		c.confirm()
		c.see("Scale of dev/apps succeeded, verified by the cluster: 4 machines · 4 Ready")
		c.keys("3")
		c.see("Scale succeeded", "verified by the cluster: 4 machines · 4 Ready")
		c.keys("1 e 2 enter")
		c.confirm()
		c.see("succeeded, verified by the cloud")
		c.keys("2")
		c.find("name:staging")
		c.keys("Z")
		c.confirm()
		c.see("Suspend of 2 pools succeeded, verified by the cluster")
	})
}

func TestAClusterThatRefusesIsExplainedOnce(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.stop()
		for _, cluster := range []string{"dev", "staging"} {
			c.cloud.AWS.Kube(cluster).Deny("list nodes", "watch nodes")
		}
		c.start()
		c.find("name:apps")
		c.see("~3/3", "Kubernetes was not read", "Why:", "Next:")
		c.keys("4")
		c.find("aws-dev")
		c.see("● ok", "2 clusters not asked", "come from the cloud only", "Next:")
		c.seeNo("✖")
		if strings.Count(c.text(), "Why:") != 1 {
			t.Errorf("one cause is not said once:\n%s", c.text())
		}

		c.options.Demo = true // which names the command, and does not run it
		c.imagine(func(s *fleet.Snapshot) {
			login := &backend.Error{Kind: backend.KindLogin, Message: "the plugin failed", Command: []string{"sign", "in"}}
			i := slices.IndexFunc(s.Sources, func(source fleet.SourceStatus) bool { return source.Name == "aws-dev" })
			s.Sources[i].Obstacles = []fleet.Obstacle{{Err: login, Clusters: []string{"dev"}}}
		})
		c.see("L runs sign in")
		c.take("log in")
		c.see("this key runs sign in")

		// On a pool, the key goes with the line under the table.
		c.keys("1")
		c.imagine(func(s *fleet.Snapshot) {
			i := slices.IndexFunc(s.Sources, func(source fleet.SourceStatus) bool { return source.Name == "aws-prod" })
			s.Sources[i].Regions = []fleet.RegionStatus{{Failure: &backend.Error{Kind: backend.KindLogin, Command: []string{"renew"}}}}
		})
		c.see("aws-prod: login needed L log in")
		c.keys("L")
		c.see("this key runs renew")
	})
}

func TestAClusterIsAsSickAsItsWorstPool(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.keys("2 !")
		c.seeRow(`orders .* ✖ failing .* 18/22`)
		c.seeNo("staging")
		c.find("name:orders")
		c.see("is in trouble", "3 nodes NotReady for 3 h")
	})
}

func TestPendingPodsLeadToAHigherMax(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.resize(80, 24)
		c.find("name:queue")
		c.see("3 wanted · 3 machines · 3 Ready · 12 pods pending")
		c.take("pods")
		c.pass(time.Second)
		c.see("Insufficient cpu", "f scale")
		if strings.Count(c.text(), "orders/queue-consumer") != 12 {
			t.Fatalf("not every pod is listed:\n%s", c.text())
		}
		c.keys("f 6")
		c.see("max rises with it", "desired 3 → 6, max 3 → 6")
		c.keys("enter")
		c.confirmAs("queue")
		c.see("succeeded", "● ok")
	})
}

func TestTheFixOfAnAutoscaledPoolOpensOnMax(t *testing.T) {
	drive(t, only("ack"), func(c *console) {
		c.find("name:search")
		c.take("scale")
		c.keys("9")
		c.see("max 6 → 9")
	})
}

func TestEachFindingIsReached(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.resize(80, 24)
		key := c.truth("orders", "queue").Key
		dead := c.cloud.AWS.Machines(key)[2]
		c.cloud.AWS.KillNode(key, dead.ID, time.Now().Add(-time.Hour))
		c.find("name:queue")
		c.see("1 node is not Ready", "f scale")
		c.take("next finding")
		c.take("replace")
		c.see("NotReady 60 min")
		if chosen := c.screen().Subject().Nodes; !slices.Equal(chosen, []string{dead.ID}) {
			t.Errorf("%v is chosen, want %s", chosen, dead.ID)
		}
		c.take("back")
		c.take("next finding")
		c.keys("f")
		c.see("Scale", "pods cannot be scheduled")
	})
}

func TestCordonedNodesLeadToUncordon(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.resize(80, 24)
		c.find("name:ci")
		c.keys("n")
		c.see("● ready")
		c.keys("ctrl+a -")
		c.confirm()
		c.see("succeeded")
		c.keys("esc")
		c.see("2 cordoned", "every Ready one is cordoned")
		c.take("uncordon")
		c.see("◌ cordoned", "Next: + uncordon")
		c.take("uncordon")
		c.confirm()
		c.see("Uncordon of dev/ci succeeded")
	})
}
