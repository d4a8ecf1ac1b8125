package awssim

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend/sim"
)

const (
	awsKeyID  = "AKIASANDBOXEXAMPLE00"
	k2Project = "sandbox"
	k2User    = "oncall@example"
	secretKey = "sandbox-secret-that-opens-nothing"

	signatureLife = 15 * time.Minute
)

// WriteLogin writes an AWS credentials file with the profiles "sandbox" and [MFAProfile], or a c2rc.
func (c *Cloud) WriteLogin(dir string) (string, error) {
	name, text := "aws-credentials", fmt.Sprintf("[sandbox]\naws_access_key_id = %s\naws_secret_access_key = %s\nregion = %s\n",
		awsKeyID, secretKey, c.regions[0])
	text += fmt.Sprintf("[%s]\nrole_arn = %s\nsource_profile = sandbox\nmfa_serial = %s\n", MFAProfile, mfaRole, mfaDevice)
	if c.k2 {
		name, text = "c2rc.sh", fmt.Sprintf(`# K2 Cloud API access
export C2_PROJECT="%s"
export BASE_ACCESS_KEY="%s"
export EC2_ACCESS_KEY="${C2_PROJECT}:${BASE_ACCESS_KEY}"
export EC2_SECRET_KEY="%s"

export EKS_URL="%[4]s"
export AUTO_SCALING_URL="%[4]s"

export AWS_ACCESS_KEY_ID="$EC2_ACCESS_KEY"
export AWS_SECRET_ACCESS_KEY="$EC2_SECRET_KEY"
`, k2Project, k2User, secretKey, c.options.URL)
	}
	return sim.WriteFile(dir, name, []byte(text))
}

func (c *Cloud) keyID() string {
	if c.k2 {
		return k2Project + ":" + k2User
	}
	return awsKeyID
}

// signed is what a Signature Version 4 covers, and the signature itself.
type signed struct {
	method, path string
	query        url.Values
	header       func(name string) string
	body         []byte

	credential, date, headerNames, signature string
}

var authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=([^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)$`)

func (c *Cloud) authenticate(asked *call) *refusal {
	parts := authorization.FindStringSubmatch(asked.Header.Get("Authorization"))
	if parts == nil {
		return forbidden(asked, "MissingAuthenticationTokenException", "MissingAuthenticationToken", "Missing Authentication Token")
	}
	path, _, _ := strings.Cut(asked.RequestURI, "?")
	request := signed{
		method: asked.Method, path: path, query: asked.URL.Query(), body: asked.body,
		header:     func(name string) string { return headerValue(asked.Request, name) },
		credential: parts[1], date: asked.Header.Get("X-Amz-Date"), headerNames: parts[2], signature: parts[3],
	}
	keyID, region, service := request.scope()
	known, expired := c.checkKey(keyID, asked.Header.Get("X-Amz-Security-Token"), region)
	switch {
	case !known:
		return forbidden(asked, "UnrecognizedClientException", "InvalidClientTokenId", "The security token included in the request is invalid.")
	case !request.valid():
		return forbidden(asked, "InvalidSignatureException", "SignatureDoesNotMatch",
			"The request signature we calculated does not match the signature you provided.\n\n"+
				"The Canonical String for this request should have been\n'"+request.canonical()+"'")
	case c.LoginExpired, expired:
		return forbidden(asked, "ExpiredTokenException", "ExpiredToken", "The security token included in the request is expired")
	}
	asked.keyID, asked.region, asked.service = keyID, region, service
	// K2 does not look at the region that a request is signed for.
	if c.k2 && c.inRegion[region] == nil {
		asked.region = c.regions[0]
	}
	return nil
}

func headerValue(request *http.Request, name string) string {
	switch name {
	case "host":
		return request.Host
	case "content-length":
		return strconv.FormatInt(request.ContentLength, 10)
	}
	return strings.Join(request.Header.Values(name), ",")
}

func (s signed) scope() (keyID, region, service string) {
	parts := strings.Split(s.credential, "/")
	if len(parts) != 5 {
		return "", "", ""
	}
	return parts[0], parts[2], parts[3]
}

func (s signed) valid() bool {
	at, err := time.Parse("20060102T150405Z", s.date)
	if err != nil || time.Since(at).Abs() > signatureLife {
		return false
	}
	_, scope, _ := strings.Cut(s.credential, "/")
	key := []byte("AWS4" + secretKey)
	for part := range strings.SplitSeq(scope, "/") {
		key = mac(key, part)
	}
	want := mac(key, "AWS4-HMAC-SHA256\n"+s.date+"\n"+scope+"\n"+digest([]byte(s.canonical())))
	return hmac.Equal([]byte(hex.EncodeToString(want)), []byte(s.signature))
}

func (s signed) canonical() string {
	var pairs [][2]string
	for name, values := range s.query {
		for _, value := range values {
			pairs = append(pairs, [2]string{escape(name), escape(value)})
		}
	}
	slices.SortFunc(pairs, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	query := make([]string, len(pairs))
	for i, pair := range pairs {
		query[i] = pair[0] + "=" + pair[1]
	}
	var headers strings.Builder
	for name := range strings.SplitSeq(s.headerNames, ";") {
		headers.WriteString(name + ":" + strings.Join(strings.Fields(s.header(name)), " ") + "\n")
	}
	// The path is escaped a second time, as for every service but S3.
	path := strings.ReplaceAll(escape(cmp.Or(s.path, "/")), "%2F", "/")
	return strings.Join([]string{s.method, path, strings.Join(query, "&"), headers.String(), s.headerNames, digest(s.body)}, "\n")
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func mac(key []byte, text string) []byte {
	hash := hmac.New(sha256.New, key)
	hash.Write([]byte(text))
	return hash.Sum(nil)
}
