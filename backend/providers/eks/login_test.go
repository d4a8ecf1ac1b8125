package eks

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

// desk stands in for EKS, STS and SSO, and notes who signed each call.
type desk struct {
	mu      sync.Mutex
	signers []string
}

var signer = regexp.MustCompile(`Credential=([^/]+)/\d+/[^/]+/(\w+)/`)

func (d *desk) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if match := signer.FindStringSubmatch(request.Header.Get("Authorization")); match != nil {
		d.mu.Lock()
		d.signers = append(d.signers, match[2]+" "+match[1])
		d.mu.Unlock()
	}
	later := time.Now().Add(time.Hour)
	switch request.URL.Path {
	case "/":
		action, key := "AssumeRole", "ROLE"
		if request.FormValue("WebIdentityToken") != "" {
			action, key = "AssumeRoleWithWebIdentity", "WEB"
		}
		fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
			<SessionToken>t</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, action, key, later.UTC().Format(time.RFC3339))
	case "/token":
		fmt.Fprint(w, `{"accessToken":"hush","expiresIn":3600}`)
	case "/federation/credentials":
		fmt.Fprintf(w, `{"roleCredentials":{"accessKeyId":"SSO","secretAccessKey":"s","sessionToken":"t","expiration":%d}}`, later.UnixMilli())
	default:
		fmt.Fprint(w, `{"clusters":[]}`)
	}
}

func (d *desk) provider(options Options) backend.Provider {
	options.Regions = []string{"eu-west-1"}
	return New(backend.Connection{Endpoint: nowhere, Transport: sim.Direct(d)}, options)
}

func knock(t *testing.T, provider backend.Provider) error {
	return errorOf(provider.Clusters(t.Context(), "eu-west-1"))
}

const profiles = `
[default]
aws_access_key_id = DEFAULT
aws_secret_access_key = hush
[profile role]
region = eu-west-1
role_arn = arn:aws:iam::111122223333:role/oncall
source_profile = default
[profile process]
credential_process = echo '{"Version":1,"AccessKeyId":"PROCESS","SecretAccessKey":"hush"}'
[profile role-on-process]
role_arn = arn:aws:iam::111122223333:role/oncall
source_profile = process
[profile garbled]
credential_process = echo 'SecretAccessKey=hush'
[profile failing]
credential_process = echo hush; exit 3
[profile sso]
region = us-east-1
sso_session = corp
sso_account_id = 111122223333
sso_role_name = oncall
[sso-session corp]
sso_start_url = http://127.0.0.1:0/start
sso_region = eu-west-1
[profile role-on-sso]
role_arn = arn:aws:iam::444455556666:role/oncall
source_profile = sso
[profile mfa]
role_arn = arn:aws:iam::111122223333:role/oncall
source_profile = default
mfa_serial = arn:aws:iam::111122223333:mfa/me
[profile bare]
region = eu-west-1
[profile from-instance]
role_arn = arn:aws:iam::111122223333:role/oncall
credential_source = Ec2InstanceMetadata
[profile from-environment]
role_arn = arn:aws:iam::111122223333:role/oncall
credential_source = Environment
[profile k2]
aws_access_key_id = shop:me@example
aws_secret_access_key = hush
`

func useProfiles(t *testing.T, text, keyInEnvironment string) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, "config", text))
	t.Setenv("AWS_ACCESS_KEY_ID", keyInEnvironment)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hush")
}

func TestWhoSigns(t *testing.T) {
	useProfiles(t, profiles, " ENV ")
	for profile, want := range map[string][]string{
		"":                {"eks ENV"},
		" default ":       {"eks DEFAULT"},
		"role":            {"sts DEFAULT", "eks ROLE"},
		"process":         {"eks PROCESS"},
		"role-on-process": {"sts PROCESS", "eks ROLE"},
	} {
		var d desk
		equal(t, knock(t, d.provider(Options{Profile: profile})), nil)
		equal(t, d.signers, want)
	}
}

func TestAProfileThatFailsNeverFallsBack(t *testing.T) {
	useProfiles(t, profiles, "ENV")
	for profile, want := range map[string]string{
		"typo": "no such profile", "bare": "no AWS credentials", "mfa": "needs an MFA code", "from-instance": "instanceRole: true",
		"garbled": "no usable credentials", "failing": "exit status 3", "k2": "never sent to AWS",
		"role-on-sso": "run `aws sso login --profile sso`",
	} {
		var d desk
		err := knock(t, d.provider(Options{Profile: profile}))
		fails(t, err, backend.KindLogin, "profile "+profile, want)
		lacks(t, err, "hush")
		equal(t, d.signers, nil)
	}
}

func TestK2KeysNeverGoToAWS(t *testing.T) {
	useProfiles(t, profiles, "shop:me@example")
	var d desk
	equal(t, knock(t, d.provider(Options{})), nil)
	fails(t, knock(t, d.provider(Options{Profile: "from-environment"})), backend.KindLogin, "K2 Cloud")
	useProfiles(t, "", "shop:me@example")
	fails(t, knock(t, d.provider(Options{})), backend.KindLogin, "K2 Cloud")
	equal(t, d.signers, []string{"eks DEFAULT"})
	equal(t, Logins(), nil)
}

func TestAnSSOLoginMendsTheSource(t *testing.T) {
	useProfiles(t, profiles, "")
	var d desk
	provider := d.provider(Options{Profile: "sso"})
	before := provider.Login()
	cache := must(ssocreds.StandardCachedTokenFilepath("corp"))
	logIn := func(lasting time.Duration) {
		equal(t, os.MkdirAll(os.Getenv("HOME")+"/.aws/sso/cache", 0o700), nil)
		token := fmt.Sprintf(`{"accessToken":"hush","expiresAt":%q}`, time.Now().Add(lasting).UTC().Format(time.RFC3339))
		equal(t, os.WriteFile(cache, []byte(token), 0o600), nil)
	}

	logIn(-time.Hour)
	failure, _ := errors.AsType[*backend.Error](knock(t, provider))
	fails(t, failure, backend.KindLogin, "expired")
	equal(t, failure.Command, []string{"aws", "sso", "login", "--profile", "sso"})
	logIn(time.Hour)
	equal(t, knock(t, provider), nil)
	equal(t, d.signers, []string{"eks SSO"})
	equal(t, provider.Login(), before)
}

func TestAnotherIdentityInTheSameProfileIsNoticed(t *testing.T) {
	useProfiles(t, profiles, "")
	var d desk
	provider := d.provider(Options{Profile: "default"})
	before := provider.Login()
	equal(t, knock(t, provider), nil)
	useProfiles(t, "[default]\naws_access_key_id = OTHER\naws_secret_access_key = hush\n", "")
	equal(t, provider.Login().Fingerprint == before.Fingerprint, false)
	equal(t, knock(t, provider), nil)
	equal(t, d.signers, []string{"eks DEFAULT", "eks OTHER"})
}

func TestARefusedLoginIsReadAgainAndQuotesNoToken(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		f.cloud.SetLoginExpired(true)
		fails(t, knock(t, f), backend.KindLogin, "expired", "renew the keys")
		f.cloud.SetLoginExpired(false)
		equal(t, knock(t, f), nil)

		path := must(f.cloud.WriteLogin(t.TempDir()))
		good := must(os.ReadFile(path))
		bad := regexp.MustCompile(`aws_secret_access_key.*`).ReplaceAll(good, []byte("aws_secret_access_key = hush\naws_session_token = hush"))
		equal(t, os.WriteFile(path, bad, 0o600), nil)
		provider := New(backend.Connection{Endpoint: nowhere, Transport: sim.Direct(f)}, Options{Profile: "sandbox", CredentialsFile: path})
		err := knock(t, provider)
		fails(t, err, backend.KindLogin, "does not match")
		lacks(t, err, "hush")
		equal(t, os.WriteFile(path, good, 0o600), nil)
		equal(t, knock(t, provider), nil)
	})
}

func TestInstanceMetadataIsAskedOnlyIfAllowed(t *testing.T) {
	asked := make(chan struct{}, 100)
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked <- struct{}{}
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
		fmt.Fprint(w, `{"Code":"Success","AccessKeyId":"INSTANCE","SecretAccessKey":"s","Token":"t"}`)
	}))
	defer metadata.Close()
	var d desk
	cloud := httptest.NewServer(&d)
	defer cloud.Close()
	useProfiles(t, "", "")
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata.URL)
	t.Setenv("AWS_DEFAULTS_MODE", "auto")
	t.Setenv("AWS_REGION", "eu-west-1")
	conn := backend.Connection{Endpoint: cloud.URL}

	fails(t, knock(t, New(conn, Options{})), backend.KindLogin, "no AWS credentials")
	t.Setenv("AWS_ACCESS_KEY_ID", "ENV")
	equal(t, knock(t, New(conn, Options{})), nil)
	equal(t, len(asked), 0)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	equal(t, knock(t, New(conn, Options{InstanceRole: true})), nil)
	equal(t, d.signers, []string{"eks ENV", "eks INSTANCE"})
}

func TestAnEndpointTakesEveryCall(t *testing.T) {
	useProfiles(t, profiles, "")
	for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_EKS", "AWS_ENDPOINT_URL_STS"} {
		t.Setenv(name, "http://127.0.0.2:0")
	}
	var d desk
	transport := sim.Direct(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		equal(t, "http://"+request.Host, nowhere)
		d.ServeHTTP(w, request)
	}))
	equal(t, knock(t, New(backend.Connection{Endpoint: nowhere, Transport: transport}, Options{Profile: "role"})), nil)
	equal(t, d.signers, []string{"sts DEFAULT", "eks ROLE"})
}

func TestACertificateBundleIsTrusted(t *testing.T) {
	cloud := httptest.NewTLSServer(&desk{})
	defer cloud.Close()
	useProfiles(t, "", "ENV")
	t.Setenv("AWS_CA_BUNDLE", writeFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cloud.Certificate().Raw}))))
	equal(t, knock(t, New(backend.Connection{Endpoint: cloud.URL}, Options{Regions: []string{"eu-west-1"}})), nil)
}

func TestLogins(t *testing.T) {
	useProfiles(t, "", "")
	equal(t, Logins(), nil)
	equal(t, K2InEnvironment(), false)

	useProfiles(t, profiles, "")
	equal(t, Logins(), []Options{{Profile: "role", Regions: []string{"eu-west-1"}}, {Profile: "sso", Regions: []string{"us-east-1"}}})

	useProfiles(t, "", "ENV")
	equal(t, Logins(), []Options{{}})
	fails(t, errorOf(New(backend.Connection{}, Options{}).Regions(t.Context())), backend.KindLogin, "no region", "AWS_REGION")
	t.Setenv("AWS_DEFAULT_REGION", "eu-north-1")
	equal(t, Logins(), []Options{{Regions: []string{"eu-north-1"}}})
}
