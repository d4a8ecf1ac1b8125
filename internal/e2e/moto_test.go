//go:build integration && unix

package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"pooldeck/internal/mototest"
)

// Moto has no DescribeUpdate, tags or Auto Scaling groups, as a login with the fewest rights has none.
func TestTheCommandsAgainstMoto(t *testing.T) {
	m, endpoint := newMachine(t), mototest.Start(t)
	aws := func(method, path, body string) string {
		request, err := http.NewRequest(method, endpoint+"/clusters"+path, strings.NewReader(body))
		m.check(err)
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/eks/aws4_request, SignedHeaders=host, Signature=0")
		response, err := http.DefaultClient.Do(request)
		m.check(err)
		defer func() { _ = response.Body.Close() }()
		reply, err := io.ReadAll(response.Body)
		m.check(err)
		if response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s", response.Status, reply)
		}
		return strings.ReplaceAll(string(reply), " ", "")
	}
	const role = "arn:aws:iam::123456789012:role/eks"
	aws(http.MethodPost, "", `{"name": "shop", "roleArn": "`+role+`", "resourcesVpcConfig": {}}`)
	aws(http.MethodPost, "/shop/node-groups", `{"nodegroupName": "web", "nodeRole": "`+role+`", "subnets": ["subnet-1"],
		"scalingConfig": {"minSize": 1, "desiredSize": 3, "maxSize": 5}}`)
	m.write(".config/pooldeck/config.yaml", "sources: [{name: local, type: eks, regions: [us-east-1], endpoint: '"+endpoint+"'}]")
	m.env = append(m.env, "AWS_ACCESS_KEY_ID=testing", "AWS_SECRET_ACCESS_KEY=testing")

	for _, step := range []struct {
		command, prints string
		leaves          []string
	}{
		{"pools -o json", `"ready": null`, nil},
		{"scale web --desired +1 --yes", `nodes could not be counted`, []string{`"minSize":1`, `"desiredSize":4`, `"maxSize":5`}},
		{"taint web a=b:NoExecute --yes", `succeeded`, []string{`"effect":"NO_EXECUTE"`}},
		{"suspend web --yes", `pooldeck resume local/us-east-1/shop/web --min 1 --desired 4 --max 5`, []string{`"minSize":0`, `"desiredSize":0`, `"maxSize":5`}},
		{"pools -o json", `"suspended": true`, nil},
		{"resume web --yes", `succeeded`, []string{`"minSize":1`, `"desiredSize":4`, `"maxSize":5`}},
		{"pools -o json", `"suspended": false`, nil},
	} {
		output, err := m.command(binary, strings.Fields(step.command)...).CombinedOutput()
		if err != nil || !regexp.MustCompile(step.prints).Match(output) {
			t.Fatalf("%s: %v, and it should print %q:\n%s", step.command, err, step.prints, output)
		}
		for _, field := range step.leaves {
			if group := aws(http.MethodGet, "/shop/node-groups/web", ""); !strings.Contains(group, field) {
				t.Fatalf("after %s, %s lacks %s", step.command, group, field)
			}
		}
	}
}
