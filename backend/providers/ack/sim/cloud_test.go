package acksim

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/aliyun/alibaba-cloud-sdk-go/sdk"
	"github.com/aliyun/alibaba-cloud-sdk-go/sdk/auth/credentials"
	"github.com/aliyun/alibaba-cloud-sdk-go/sdk/requests"

	"pooldeck/backend/sim"
)

// These refusals are ones that the provider never provokes, so they are
// checked here, with the vendor's own client.
func TestRefusals(t *testing.T) {
	cloud := New(sim.Options{})
	var tamper func(*http.Request)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		tamper(request)
		cloud.ServeHTTP(w, request)
	}))
	defer server.Close()
	address, _ := url.Parse(server.URL)
	client, err := sdk.NewClientWithOptions("cn-hangzhou", sdk.NewConfig(), credentials.NewStaticAKCredentialsProvider(KeyID, KeySecret))
	if err != nil {
		t.Fatal(err)
	}
	client.SetNoProxy(address.Hostname())

	home := cloud.clusterNamed("shop-cn")
	path := func(name string) string { return "/clusters/" + home.id + "/nodepools/" + home.named(name).id }
	for _, c := range []struct {
		method, path, body, want string
		tamper                   func(*http.Request)
	}{
		{method: "PUT", path: path("api"), body: `{"scaling_group":{"desired_size":5}}`, want: "task_id"},
		{method: "GET", path: path("api"), want: "SignatureDoesNotMatch", tamper: func(r *http.Request) { r.URL.RawQuery = "a=b" }},
		{method: "GET", path: path("api"), want: "MissingSignatureNonce", tamper: func(r *http.Request) { r.Header.Del("X-Acs-Signature-Nonce") }},
		{method: "PUT", path: path("api"), body: `{}`, want: "ContentMD5NotMatched", tamper: func(r *http.Request) { r.Body = http.NoBody }},
		{method: "GET", path: "/api/v1/clusters", want: "InvalidAction.NotFound"},
		{method: "PUT", path: path("api"), body: `{"scaling_group":{"data_disks":[{"encrypted":true}]}}`, want: "InvalidParameter.Body"},
		{method: "PUT", path: path("legacy"), body: `{"scaling_group":{"login_password":"******"}}`, want: "not a valid password"},
		{method: "PUT", path: path("workers"), body: `{"auto_scaling":{"enable":true,"min_instances":3}}`, want: "min_instances and max_instances"},
		{method: "DELETE", path: path("db"), want: "NodePoolNotEmpty"},
		{method: "DELETE", path: path("default-nodepool"), want: "DefaultNodePool"},
	} {
		if tamper = c.tamper; tamper == nil {
			tamper = func(*http.Request) {}
		}
		request := requests.NewCommonRequest()
		request.Scheme, request.Domain, request.Port = "http", address.Hostname(), address.Port()
		request.Product, request.Version, request.Method, request.PathPattern = "CS", "2015-12-15", c.method, c.path
		request.Headers["x-acs-signature-nonce"] = "1"
		request.SetContentType(requests.Json)
		request.SetContent([]byte(c.body))
		reply, err := client.ProcessCommonRequest(request)
		if got := reply.GetHttpContentString(); !strings.Contains(got, c.want) {
			t.Errorf("%s %s: got %s (%v), want %s", c.method, c.body, got, err, c.want)
		}
	}
}
