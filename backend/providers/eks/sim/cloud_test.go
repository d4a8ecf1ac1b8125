package awssim

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"pooldeck/backend/sim"
)

const updateWeb = "/clusters/shop/node-groups/web/update-config"

var web = sim.Key{Region: "eu-west-1", Cluster: "shop", Name: "web"}

// signedRequest is signed by AWS's own signer, which shares no code with the check.
func signedRequest(t *testing.T, c *Cloud, method, path, body string) *http.Request {
	t.Helper()
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	keys := aws.Credentials{AccessKeyID: c.keyID(), SecretAccessKey: secretKey}
	if err := v4.NewSigner().SignHTTP(t.Context(), keys, request, digest([]byte(body)), "eks", c.regions[0], time.Now()); err != nil {
		t.Fatal(err)
	}
	return request
}

func serve(c *Cloud, request *http.Request) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	c.ServeHTTP(answer, request)
	return answer
}

func truthOf(c *Cloud, key sim.Key) sim.Pool {
	pools := c.Pools()
	return pools[slices.IndexFunc(pools, func(pool sim.Pool) bool { return pool.Key == key })]
}

func TestTheSignatureCoversTheRequest(t *testing.T) {
	c := New(sim.Options{})
	for name, alter := range map[string]func(*http.Request){
		"path":     func(r *http.Request) { r.RequestURI = "/clusters/platform" },
		"query":    func(r *http.Request) { r.URL.RawQuery = "maxResults=1" },
		"host":     func(r *http.Request) { r.Host = "other" },
		"body":     func(r *http.Request) { r.Body = httptest.NewRequest(http.MethodGet, "/", strings.NewReader("{}")).Body },
		"unsigned": func(r *http.Request) { r.Header.Del("Authorization") },
	} {
		request := signedRequest(t, c, http.MethodGet, "/clusters/shop", "")
		if code := serve(c, request).Code; code != http.StatusOK {
			t.Fatalf("an honest request got %d", code)
		}
		alter(request)
		if serve(c, request).Code != http.StatusForbidden {
			t.Errorf("%s: an altered request was served", name)
		}
	}
}

func TestRefusedUpdatesChangeNothing(t *testing.T) {
	c := New(sim.Options{})
	c.Autoscale(web, 12)
	before, _ := json.Marshal(c.Pools())
	for body, want := range map[string]string{
		`{}`:                                "No configuration",
		`{"scalingConfig":{}}`:              "at least one size",
		`{"labels":{}}`:                     "labels must have",
		`{"taints":{}}`:                     "taints must have",
		`{"scalingConfig":{"maxSize":0}}`:   "maxSize at least 1",
		`{"scalingConfig":{"minSize":8}}`:   "greater than desired size 6",
		`{"scalingConfig":{"maxSize":5}}`:   "greater than max size",
		`{"scalingConfig":{"maxSize":451}}`: "quota",
		`{"scalingConfig":{"maxSize":21},"clientRequestToken":"short"}`:                                                           "between 33 and 126",
		`{"updateConfig":{"maxUnavailable":1,"maxUnavailablePercentage":1}}`:                                                      "Give one of",
		`{"taints":{"addOrUpdateTaints":[{"key":"a","effect":"NoSchedule"}]}}`:                                                    "not valid",
		`{"taints":{"addOrUpdateTaints":[{"key":"a","effect":"NO_EXECUTE"}],"removeTaints":[{"key":"a","effect":"NO_EXECUTE"}]}}`: "both added and removed",
	} {
		answer := serve(c, signedRequest(t, c, http.MethodPost, updateWeb, body))
		if answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), want) {
			t.Errorf("%s: got %d %s", body, answer.Code, answer.Body)
		}
	}
	if after, _ := json.Marshal(c.Pools()); string(after) != string(before) {
		t.Error("a refused update changed a pool")
	}
}

func TestK2LacksWhatK2Lacks(t *testing.T) {
	c := NewK2(sim.Options{})
	for _, call := range [][3]string{
		{http.MethodGet, "/clusters/billing/updates"},
		{http.MethodGet, "/clusters/billing/fargate-profiles"},
		{http.MethodGet, "/clusters?include=all"},
		{http.MethodPost, "/tags/" + c.Pools()[0].UID, `{"tags":{"a":"b"}}`},
		{http.MethodPost, "/clusters/billing/node-groups/general/update-config", `{"scalingConfig":{"desiredSize":4}}`},
	} {
		if code := serve(c, signedRequest(t, c, call[0], call[1], call[2])).Code; code != http.StatusNotFound && code != http.StatusBadRequest {
			t.Errorf("%v: got %d", call, code)
		}
	}
}

func TestAControllersChangeMovesNodesByTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(sim.Options{Step: time.Second})
		want := sim.Pool{Key: web, Min: 1, Desired: 8, Max: 9, Taints: []string{"a=b:NoExecute"}, Labels: map[string]string{"team": "shop"}}
		if err := c.Reconcile(want); err != nil {
			t.Fatal(err)
		}
		for _, nodes := range []int{6, 7, 8, 8} {
			got := truthOf(c, web)
			if got.Nodes != nodes || got.Max != 9 || !slices.Equal(got.Taints, want.Taints) || !maps.Equal(got.Labels, want.Labels) {
				t.Errorf("want %d nodes, got %+v", nodes, got)
			}
			time.Sleep(time.Second)
		}
		want.Desired, want.Min = -1, 9
		if c.Reconcile(want) == nil {
			t.Error("a min above desired was accepted")
		}
	})
}
