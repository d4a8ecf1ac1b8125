package cli

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// Every login here leads to a server that counts its connections, or to a program that leaves a file.
const countedHome = `
-- .aws/config --
[profile keys]
aws_access_key_id = made-up
aws_secret_access_key = made-up
[profile role]
role_arn = arn:aws:iam::111122223333:role/ops
source_profile = keys
[profile program]
credential_process = touch {home}/ran-process
-- .aliyun/config.json --
{"profiles": [
  {"name": "uri", "mode": "CredentialsURI", "credentials_uri": "{keys}"},
  {"name": "program", "mode": "External", "process_command": "touch {home}/ran-external"}]}
-- .kube/config --
clusters: [{name: a, cluster: {server: "{cluster}"}}, {name: b, cluster: {server: "{cluster}/b"}}]
contexts: [{name: token, context: {cluster: a, user: token}}, {name: plugin, context: {cluster: b, user: plugin}}]
users:
- {name: token, user: {token: made-up}}
- {name: plugin, user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: touch, args: ["{home}/ran-plugin"]}}}
`

// refuseTheLogin answers as STS and EKS do, so that nothing is tried again.
func refuseTheLogin(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("X-Amzn-Errortype", "UnrecognizedClientException")
	w.WriteHeader(http.StatusForbidden)
	if request.Method == http.MethodPost {
		fmt.Fprint(w, "<ErrorResponse><Error><Code>InvalidClientTokenId</Code></Error></ErrorResponse>")
	}
}

func TestInitDialsAndRunsNothingUnlessAskedTo(t *testing.T) {
	t.Parallel()
	home, urls, dials := t.TempDir(), map[string]string{}, map[string]*atomic.Int32{}
	files := strings.ReplaceAll(countedHome, "{home}", home)
	for _, name := range []string{"cloud", "keys", "cluster", "other"} {
		count := &atomic.Int32{}
		server := httptest.NewUnstartedServer(http.HandlerFunc(refuseTheLogin))
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				count.Add(1)
			}
		}
		server.Start()
		t.Cleanup(server.Close)
		urls[name], dials[name], files = server.URL, count, strings.ReplaceAll(files, "{"+name+"}", server.URL)
	}
	if err := txtar.Write(txtar.Parse([]byte(files)), home); err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) string {
		command := exec.CommandContext(t.Context(), "pooldeck", args...)
		command.Env = []string{
			"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0",
			"AWS_ENDPOINT_URL_EKS=" + urls["cloud"], "AWS_ENDPOINT_URL_STS=" + urls["cloud"],
			"HTTPS_PROXY=" + urls["other"], "HTTP_PROXY=" + urls["other"], "AWS_EC2_METADATA_SERVICE_ENDPOINT=" + urls["other"],
		}
		output, err := command.CombinedOutput()
		if err != nil || !strings.Contains(string(output), "with 5 sources, and 2 more") {
			t.Fatalf("%v: %s", err, output)
		}
		ran, _ := filepath.Glob(filepath.Join(home, "ran-*")) // the pattern is sound
		dialled := func(name string) bool { return dials[name].Load() > 0 }
		return fmt.Sprint(len(ran), dialled("cloud"), dialled("keys"), dialled("cluster"), dialled("other"))
	}
	if got := run("init"); got != "0 false false false false" {
		t.Errorf("unasked, programs run and servers dialled: %s", got)
	}
	if got := run("init", "--probe", "--config", filepath.Join(home, "probed.yaml")); got != "3 true true true false" {
		t.Errorf("asked, programs run and servers dialled: %s", got)
	}
}
