package mask

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"pooldeck/backend"
)

func starred(text string) string { return strings.ReplaceAll(text, backend.Masked, "*") }

func TestText(t *testing.T) {
	for _, c := range []struct {
		text    string
		secrets []string
		want    string
	}{
		{"Authorization: Bearer abc.def, refused", nil, "Authorization: Bearer *, refused"},
		{"GET /?X-Amz-Signature=0f&X-Amz-Security-Token=a,b&Action=List", nil, "GET /?X-Amz-Signature=*&X-Amz-Security-Token=*,b&Action=List"},
		{"https://git.test/a?api_key=a,b&ref=main", nil, "https://git.test/a?api_key=*&ref=main"},
		{`{"password": "hunter2","name":"web"}`, nil, `{"password": "*","name":"web"}`},
		{"clone https://deploy:p@ss@git.test/a.git", nil, "clone https://*@git.test/a.git"},
		{"https://git.test/@shop", nil, "https://git.test/@shop"},
		{`taint {"key":"gpu"} and key=value, for a token that lasts 60 minutes`, nil, `taint {"key":"gpu"} and key=value, for a token that lasts 60 minutes`},
		{`a<b "c" a%3Cb+%22c%22 a\u003cb \"c\" a<b \"c\"`, []string{`a<b "c"`}, "* * * *"},
		{"hunter2 hunter2-and-more", []string{"", "hunter2", "hunter2-and-more"}, "* *"},
		{"fi: file not found", []string{"fi"}, "*: file not found"},
		{"invalid bearer token. Bearer token-1 was sent", nil, "invalid bearer token. Bearer * was sent"},
		{"token: expired for arn:aws:secretsmanager:eu-west-1:1:secret:db", nil, "token: expired for arn:aws:secretsmanager:eu-west-1:1:secret:db"},
		{"x12345x", []string{"12345"}, "x*x"},
	} {
		if got := starred(Text(c.text, c.secrets...)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestTag(t *testing.T) {
	for _, c := range [][3]string{
		{"DB_Password", "hunter2", "*"}, {"api-key", "hunter2", "*"}, {"repo", "https://me:hunter2@git.test", "https://*@git.test"},
		{"team", "secret-santa", "secret-santa"}, {"key", "gpu", "gpu"}, {"private-key", "hunter2", "*"}, {"Kubeconfig", "hunter2", "*"},
	} {
		if got := starred(Tag(c[0], c[1])); got != c[2] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[2])
		}
	}
}

func TestDocument(t *testing.T) {
	const unchanged = ""
	for _, c := range [][2]string{
		{`{"activationCode":"a","privateKey":"a","secretKey":"a"}`, `{"activationCode":"*","privateKey":"*","secretKey":"*"}`},
		{`{"userDataConfig":{"userData":"a","userDataContentType":"cloud-config"}}`, `{"userDataConfig":{"userData":"*","userDataContentType":"cloud-config"}}`},
		{`{"login_password":"a","meta_data":"{}","parameters":{"a":"b"},"pre_user_data":"a"}`, `{"login_password":"*","meta_data":"*","parameters":"*","pre_user_data":"*"}`},
		{`[{"kubeconfig":{"users":["a"]},"passwd":1234}]`, `[{"kubeconfig":"*","passwd":"*"}]`},
		{`{"tags":{"team":"shop","token-ttl":"a"},"tagsAll":{"apikey":"a"}}`, `{"tags":{"team":"shop","token-ttl":"*"},"tagsAll":{"apikey":"*"}}`},
		{`{"tags":[{"key":"password","value":"a"},{"key":"team","value":"shop"}]}`, `{"tags":[{"key":"password","value":"*"},{"key":"team","value":"shop"}]}`},
		{
			`{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"{}","pooldeck/token":"a"}}`,
			`{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"*","pooldeck/token":"a"}}`,
		},
		{`{"params":"{\"jsonEnv\":\"{\\\"PORT\\\":80,\\\"ON\\\":true}\"}"}`, `{"params":{"jsonEnv":{"ON":"*","PORT":"*"}}}`},
		{`{"annotations":{"zones":"[\"a\"]"},"tags":[{"key":"owner","value":"{\"team\": \"shop\"}"}]}`, unchanged},
		{`{"annotations":{"agent":"{\"apiKey\":\"a\"}"}}`, `{"annotations":{"agent":{"apiKey":"*"}}}`},
		{`{"jsonEnv":"A=b"}`, `{"jsonEnv":"*"}`},
		{`{"jsonEnv":["A=b",7]}`, `{"jsonEnv":"*"}`},
		{`{"log":"no known-secret here","message":"token=a"}`, `{"log":"no * here","message":"token=*"}`},
		{`{"secretRef":{"name":"db","password":"a"}}`, `{"secretRef":{"name":"db","password":"*"}}`},
		{`{"labels":{"token":"cache"},"taints":[{"key":"secret","value":"true"}]}`, unchanged},
		{`{"secretName":"db","writeConnectionSecretToRef":{"name":"db"}}`, unchanged},
		{`{"tokenExpiresAt":"noon","token_ttl":3600}`, unchanged},
		{`{"login_password":"","secrets":{"enabled":true},"token":null}`, unchanged},
		{`{"big":12345678901234567890,"note":"[1] <b>"}`, unchanged},
	} {
		shown, err := Document(json.RawMessage(c[0]), "known-secret")
		var compact bytes.Buffer
		if err := cmp.Or(err, json.Compact(&compact, shown)); err != nil {
			t.Fatal(err)
		}
		if got, want := starred(compact.String()), cmp.Or(c[1], c[0]); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestDocumentLeavesItsInputAlone(t *testing.T) {
	sent := map[string]any{"password": "hunter2"}
	if _, err := Document(sent); err != nil || sent["password"] != "hunter2" {
		t.Errorf("got %v, %v", sent, err)
	}
}

func TestABrokenDocumentIsNotQuoted(t *testing.T) {
	shown, err := Document(json.RawMessage(`{"password":hunter2}`))
	if backend.KindOf(err) != backend.KindUnreachable || strings.Contains(string(shown)+err.Error(), "hunter2") {
		t.Errorf("got %s, %v", shown, err)
	}
}
