package crossplane

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	credentials "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"pooldeck/backend/internal/wire"
)

// runPlugin puts the credentials that config's exec plugin gives into config,
// and says when they expire, if they do. client-go's own runner cannot be
// used: it gives the plugin our stderr and cannot be cancelled.
func (o Options) runPlugin(ctx context.Context, config *rest.Config) (expires time.Time, err error) {
	plugin := config.ExecProvider
	request, err := pluginRequest(config)
	if err != nil {
		return expires, o.unusable(err)
	}
	limited, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	command := exec.CommandContext(limited, plugin.Command, plugin.Args...)
	command.Env = append(os.Environ(), "KUBERNETES_EXEC_INFO="+string(request))
	for _, variable := range plugin.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	command.SysProcAttr, command.WaitDelay = withoutTerminal(), time.Second
	output, err := command.Output()
	if ctx.Err() != nil {
		return expires, abandoned(ctx)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return expires, o.pluginFailure(plugin, err, limited.Err() != nil)
	}

	var answer credentials.ExecCredential
	if json.Unmarshal(output, &answer) != nil || answer.Status == nil || answer.Status.Token+answer.Status.ClientKeyData == "" {
		return expires, o.pluginFailure(plugin, errors.New("it gave no credentials"), false)
	}
	config.BearerToken = answer.Status.Token
	config.CertData, config.KeyData = []byte(answer.Status.ClientCertificateData), []byte(answer.Status.ClientKeyData)
	return cmp.Or(answer.Status.ExpirationTimestamp, &metav1.Time{}).Time, nil
}

func pluginRequest(config *rest.Config) ([]byte, error) {
	request := credentials.ExecCredential{TypeMeta: metav1.TypeMeta{Kind: "ExecCredential", APIVersion: config.ExecProvider.APIVersion}}
	if config.ExecProvider.ProvideClusterInfo {
		cluster, err := rest.ConfigToExecCluster(config)
		if err != nil {
			return nil, err
		}
		request.Spec.Cluster = &credentials.Cluster{}
		if err := credentials.Convert_clientauthentication_Cluster_To_v1_Cluster(cluster, request.Spec.Cluster, nil); err != nil {
			return nil, err
		}
	}
	return json.Marshal(request)
}

func (o Options) pluginFailure(plugin *api.ExecConfig, cause error, timedOut bool) error {
	name := strings.TrimSuffix(filepath.Base(plugin.Command), ".exe")
	if errors.Is(cause, exec.ErrNotFound) || errors.Is(cause, os.ErrNotExist) {
		return loginError(cmp.Or(strings.TrimSpace(plugin.InstallHint), "install it"), "the login plugin %s is not installed", name)
	}
	said := cause.Error()
	if exit, ok := errors.AsType[*exec.ExitError](cause); timedOut {
		said = "it did not finish in time, and may be waiting for a sign-in"
	} else if ok {
		complaint := bytes.TrimSpace(exit.Stderr)
		said = cmp.Or(string(complaint[bytes.LastIndexByte(complaint, '\n')+1:]), said)
	}
	// Running the plugin itself would print its token on the screen.
	command := []string{"kubectl", "--context=" + o.Context, "auth", "whoami"}
	if o.Kubeconfig != "" {
		command = slices.Insert(command, 1, "--kubeconfig="+o.Kubeconfig)
	}
	if name == "aws" && strings.Contains(strings.ToLower(said), "sso") {
		command = []string{"aws", "sso", "login", "--profile", awsProfile(plugin)}
	}
	failure := loginError("log in with `"+strings.Join(command, " ")+"`", "the login plugin %s failed: %s", name, maskText(said))
	failure.Command = command
	return failure
}

func awsProfile(plugin *api.ExecConfig) string {
	if at := slices.Index(plugin.Args, "--profile"); at >= 0 && at+1 < len(plugin.Args) {
		return plugin.Args[at+1]
	}
	return cmp.Or(pluginVariable(plugin, "AWS_PROFILE"), "default")
}

// pluginVariable is an environment variable as the plugin sees it.
func pluginVariable(plugin *api.ExecConfig, name string) string {
	for _, variable := range plugin.Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return os.Getenv(name)
}
