package discover_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/discover"
	awssim "pooldeck/backend/providers/eks/sim"
	"pooldeck/backend/sim"
	"pooldeck/internal/app"
	"pooldeck/internal/config"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

// network hands the clouds' own addresses to the sandbox, with no socket. Other hosts never answer.
type network struct {
	*rig.Rig
	mu    sync.Mutex
	hosts []string
}

func (n *network) RoundTrip(request *http.Request) (*http.Response, error) {
	host := request.URL.Hostname()
	n.mu.Lock()
	n.hosts = append(n.hosts, host)
	n.mu.Unlock()
	switch {
	case strings.HasSuffix(host, ".amazonaws.com"):
		return sim.Direct(n.Fronts["eks"]).RoundTrip(request)
	case strings.HasSuffix(host, ".aliyuncs.com"):
		return sim.Direct(n.Fronts["ack"]).RoundTrip(request)
	case strings.HasPrefix(host, "127."):
		return n.Transport().RoundTrip(request)
	}
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func (n *network) probe() *discover.Probe {
	return &discover.Probe{Connection: backend.Connection{Transport: n}, Wait: 4 * time.Second}
}

// inSandbox has the sandbox's keys under several profiles without regions, and contexts whose names say nothing.
func inSandbox(t *testing.T) *network {
	n := &network{Rig: rig.New(t, sandbox.Options{Clouds: []string{"eks", "ack", "crossplane"}})}
	of := map[string]config.Source{}
	for _, source := range n.Config.Sources {
		of[source.Type] = source
	}
	read := func(path string) string { return string(must(os.ReadFile(path))) }
	awsKeys, _, _ := strings.Cut(strings.TrimPrefix(read(of["eks"].Values["credentialsFile"]), "[sandbox]"), "region")
	aws := must(app.Sources([]config.Source{of["eks"]}, app.Options{Transport: n}))[0].Provider
	cluster := must(aws.Clusters(t.Context(), of["eks"].Regions[0]))[0]
	home := atHome(t, "-- .aws/credentials --\n[admin]"+awsKeys+"[oncall]"+awsKeys+"[revoked]\naws_access_key_id = AKIAGONE\naws_secret_access_key = SECRET\n"+
		"-- .aliyun/config.json --\n"+read(of["ack"].Values["credentialsFile"])+
		"\n-- contexts --\n"+kubeconfig(entry{"renamed", "a", cluster.Endpoint, ""}, entry{"silent", "b", "https://silent.example", ""}))
	t.Setenv("KUBECONFIG", filepath.Join(home, "contexts")+string(filepath.ListSeparator)+of["crossplane"].Kubeconfig)
	n.hosts = nil
	return n
}

func TestAProbeFindsAccountsRegionsAndContexts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, began := inSandbox(t), time.Now()
		s := write(t, n.probe())
		const found = " eu-central-1,us-east-1,eu-west-1 arn:aws:eks:eu-central-1:111122223333:cluster/dev=renamed"
		same(t, s.used, "aws-oncall oncall"+found, "aws-revoked revoked us-east-1", "ali-sandbox sandbox cn-hangzhou,ap-southeast-1", "crossplane-sandbox sandbox")
		same(t, s.offered, "aws-admin admin"+found, "kube-silent silent")
		s.says("Context silent was not read: the wait of 4s ran out", "Context sandbox serves Crossplane", "renew the keys of profile revoked")
		if took := time.Since(began); took > 3*n.probe().Wait || len(n.Writes()) > 0 {
			t.Errorf("it took %v, and wrote %v", took, n.Writes())
		}
	})
}

func TestAProbeThatGetsNoAnswerLosesNoSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := inSandbox(t)
		for _, front := range n.Fronts {
			front.Inject(func(sim.Call) sim.Fault { return sim.Hang })
		}
		unasked, began := write(t, nil), time.Now()
		s := write(t, n.probe())
		same(t, s.used, backend.Map(unasked.used, brief)...)
		same(t, s.offered, backend.Map(unasked.offered, brief)...)
		s.says("the wait of 4s ran out")
		if took := time.Since(began); took > 3*n.probe().Wait {
			t.Errorf("it took %v", took)
		}
	})
}

func TestAProbeSignsAsNoProfileThatWasPassedOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := inSandbox(t)
		const role = "source_profile = oncall\nrole_arn = arn:aws:iam::999999999999:role/"
		if err := os.WriteFile(filepath.Join(os.Getenv("HOME"), ".aws", "config"), []byte("[profile a]\n"+role+"BreakGlass\n[profile b]\n"+role+"Operator\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		roles := &roleLog{next: n}
		write(t, &discover.Probe{Connection: backend.Connection{Transport: roles}, Wait: time.Second, CloudOnly: true})
		if asked := roles.text.String(); !strings.Contains(asked, "Operator") || strings.Contains(asked, "BreakGlass") {
			t.Errorf("it asked for %s", asked)
		}
		if hosts := strings.Join(n.hosts, " "); strings.Contains(hosts, "127.") || strings.Contains(hosts, "silent") {
			t.Errorf("it entered a cluster: %s", hosts)
		}
	})
}

func TestAProbeAsksForThePickedProfilesCode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{Rig: rig.New(t, sandbox.Options{Clouds: []string{"eks"}})}
		atHome(t, "-- .aws/credentials --\n"+string(must(os.ReadFile(n.Config.Sources[0].Values["credentialsFile"]))))
		t.Setenv("AWS_PROFILE", awssim.MFAProfile)
		probe := n.probe()
		write(t, probe).says("needs an MFA code")
		probe.Ask = func(ctx context.Context, challenge *backend.Challenge) bool {
			time.Sleep(time.Minute) // a person's time is not the round's
			return challenge.Answer(ctx, awssim.MFACode(time.Now())) == nil
		}
		if s := write(t, probe); len(s.used) != 1 || s.used[0].Values["profile"] != awssim.MFAProfile || len(s.used[0].Regions) != 3 {
			t.Errorf("want the three regions of %s in\n%s", awssim.MFAProfile, s.text)
		}
	})
}

// roleLog notes the roles that STS is asked for.
type roleLog struct {
	next http.RoundTripper
	mu   sync.Mutex
	text strings.Builder
}

func (r *roleLog) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		body := must(io.ReadAll(request.Body))
		request.Body = io.NopCloser(bytes.NewReader(body))
		r.mu.Lock()
		r.text.WriteString(must(url.ParseQuery(string(body))).Get("RoleArn"))
		r.mu.Unlock()
	}
	return r.next.RoundTrip(request)
}
