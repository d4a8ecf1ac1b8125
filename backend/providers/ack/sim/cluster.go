package acksim

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"pooldeck/backend/sim"
)

const (
	kubernetesVersion = "1.33.3-aliyun.1"
	mostTags          = 20
	longestTag        = 128
)

type cluster struct {
	id, name, region string
	state            string
	vpc              string
	vswitches        []string
	created          time.Time
	tags             map[string]string
	pools            []*pool
	tasks            []*task
	launched         int
	// unreleased are the instances that left a pool and go on billing, by the pool's name.
	unreleased map[string][]string
	// tokens are those of the kubeconfigs issued, with their ends.
	tokens map[string]time.Time
	kube   sim.KubeLink
}

// addCluster needs a name that no other cluster has, since Kubernetes APIs are served by name.
func (c *Cloud) addCluster(region, name string) *cluster {
	home := &cluster{
		id: c.newID("c", 32), name: name, region: region, state: "running",
		vpc: c.newID("vpc-", 21), vswitches: []string{c.newID("vsw-", 21), c.newID("vsw-", 21)},
		created: time.Now().AddDate(0, -11, 0), tags: map[string]string{}, tokens: map[string]time.Time{}, unreleased: map[string][]string{},
	}
	home.vswitches = append(home.vswitches, "vsw-"+home.vpc[4:])
	home.kube = sim.KubeLink{Host: c.options.Kube, Name: name, Machines: func() []sim.Machine { return c.machines(home) }}
	if !slices.Contains(c.regions, region) {
		c.regions = append(c.regions, region)
	}
	c.clusters, c.byID[home.id] = append(c.clusters, home), home
	return home
}

// inCluster serves a call on the cluster that its path names.
func inCluster(serve func(*Cloud, *call, *cluster) (object, *refusal)) operation {
	return func(c *Cloud, asked *call) (object, *refusal) {
		home := c.byID[asked.PathValue("cluster")]
		if home == nil {
			return nil, notFound("ErrorClusterNotFound", "cluster", asked.PathValue("cluster"))
		}
		home.advance(asked.now)
		return serve(c, asked, home)
	}
}

func (home *cluster) advance(now time.Time) {
	home.pools = slices.DeleteFunc(home.pools, func(p *pool) bool {
		p.advance(now)
		return p.deleting && !p.busy(now)
	})
}

func (home *cluster) shape() object {
	var tags []pair
	for _, key := range slices.Sorted(maps.Keys(home.tags)) {
		tags = append(tags, pair{key, home.tags[key]})
	}
	size := 0
	for _, p := range home.pools {
		size += len(p.nodes)
	}
	return object{
		"cluster_id": home.id, "name": home.name, "region_id": home.region, "state": home.state, "size": size,
		"cluster_type": "ManagedKubernetes", "cluster_spec": "ack.pro.small", "profile": "Default",
		"current_version": kubernetesVersion, "next_version": "1.34.1-aliyun.1", "deletion_protection": true,
		"vpc_id": home.vpc, "vswitch_ids": home.vswitches, "tags": tags,
		"created": stamp(home.created), "updated": "0001-01-01T00:00:00Z",
	}
}

func (c *Cloud) listClusters(asked *call) (object, *refusal) {
	id := asked.params.Get("cluster_id")
	found := slices.DeleteFunc(slices.Clone(c.clusters), func(home *cluster) bool {
		return home.region != asked.PathValue("region") || id != "" && home.id != id
	})
	shapes, info, refused := page(c, asked, paging{"page_number", "page_size", 100}, found, func(home *cluster) object {
		home.advance(asked.now)
		return home.shape()
	})
	return object{"clusters": shapes, "page_info": info}, refused
}

func (c *Cloud) describeCluster(asked *call, home *cluster) (object, *refusal) {
	shape := home.shape()
	shape["master_url"] = string(sim.JSON(object{"api_server_endpoint": c.options.KubeAddress(home.name), "intranet_api_server_endpoint": "https://10.1.0.2:6443"}))
	shape["meta_data"] = string(sim.JSON(object{"Addons": []object{{"name": "logtail-ds", "config": `{"accessKeySecret":"` + KeySecret + `"}`}}}))
	return shape, nil
}

func (c *Cloud) taggable(kind, region string, ids []string) (*cluster, *refusal) {
	if kind != "CLUSTER" || len(ids) != 1 {
		return nil, badRequest("InvalidParameter", "resource_type must be CLUSTER, with one id in resource_ids")
	}
	if home := c.byID[ids[0]]; home != nil && home.region == region {
		return home, nil
	}
	return nil, notFound("ErrorClusterNotFound", "cluster", ids[0])
}

func (c *Cloud) tag(asked *call) (object, *refusal) {
	var body struct {
		Kind   string   `json:"resource_type"`
		Region string   `json:"region_id"`
		IDs    []string `json:"resource_ids"`
		Tags   []pair   `json:"tags"`
	}
	if err := json.Unmarshal(asked.body, &body); err != nil {
		return nil, malformed(err)
	}
	home, refused := c.taggable(body.Kind, body.Region, body.IDs)
	if refused != nil {
		return nil, refused
	}
	tags := maps.Clone(home.tags)
	for _, tag := range body.Tags {
		if !validTagText(tag.Key) || !validTagText(tag.Value) {
			return nil, badRequest("InvalidTagValue.Malformed", "the tag %s is not valid", tag.Key)
		}
		tags[tag.Key] = tag.Value
	}
	if len(tags) > mostTags {
		return nil, badRequest("QuotaExceed.TagsPerResource", "a resource can have at most %d tags", mostTags)
	}
	home.tags = tags
	return object{"RequestId": asked.id}, nil
}

func validTagText(text string) bool {
	return text != "" && utf8.RuneCountInString(text) <= longestTag && !reserved(text) &&
		!strings.Contains(text, "http://") && !strings.Contains(text, "https://")
}

func (c *Cloud) untag(asked *call) (object, *refusal) {
	var ids, keys []string
	for name, list := range map[string]*[]string{"resource_ids": &ids, "tag_keys": &keys} {
		if json.Unmarshal([]byte(asked.params.Get(name)), list) != nil {
			return nil, badRequest("InvalidParameter", "%s must be a JSON array", name)
		}
	}
	home, refused := c.taggable(asked.params.Get("resource_type"), asked.params.Get("region_id"), ids)
	if refused != nil {
		return nil, refused
	}
	for _, key := range keys {
		delete(home.tags, key)
	}
	return object{"RequestId": asked.id}, nil
}
