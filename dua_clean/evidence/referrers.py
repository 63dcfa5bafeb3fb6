"""The places that may depend on a candidate. Nothing else is read; docs/in-use.md lists them too.

They are spelt as `locations` reads them, with `*` and `{a,b}` as in a shell.
"""

from typing import NamedTuple


class Files(NamedTuple):
    pattern: str
    has_base: bool = False  # relative paths in them start from home, or from the project
    only: str = ""  # the key below which they count; the rest is the program's own history


_UNITS = "{*.service,*.socket,*.path,*.d/*.conf}"
_EDITORS = "<config>/{Code,Code - Insiders,VSCodium,Cursor,Windsurf}/User"
_ZSH = "{.zshenv,.zprofile,.zshrc,.zlogin,.zshrc.local}"

ON_THE_MACHINE = (
    # Services
    Files(f"~/.config/systemd/user/{_UNITS}", has_base=True),
    Files(f"$XDG_CONFIG_HOME/systemd/user/{_UNITS}", has_base=True),
    Files(f"$XDG_DATA_HOME/systemd/user/{_UNITS}", has_base=True),
    Files(f"{{/etc,/usr/local/lib}}/systemd/{{system,user}}/{_UNITS}"),
    Files("$XDG_CONFIG_HOME/{environment.d/*.conf,autostart/*.desktop}"),
    Files("~/Library/LaunchAgents/*.plist"),
    Files("/Library/{LaunchAgents,LaunchDaemons}/*.plist"),
    Files("{/etc/crontab,/etc/cron.d/*,/var/spool/cron/*,/var/spool/cron/crontabs/*}"),
    # Shells
    Files("~/{.profile,.bash_profile,.bash_login,.bashrc,.bashrc.d/*,.bash_aliases,.aliases}"),
    Files("~/{.kshrc,.cshrc,.tcshrc,.xprofile}"),
    Files(f"{{~,$ZDOTDIR,$XDG_CONFIG_HOME/zsh}}/{_ZSH}"),
    Files("$XDG_CONFIG_HOME/fish/{config.fish,conf.d/*.fish,fish_variables}"),
    Files("<config>/nushell/{env,config}.nu"),
    Files("/etc/{environment,profile.d/*.sh}"),
    # MCP servers
    Files("~/{.mcp.json,.cursor/mcp.json,.codeium/windsurf/mcp_config.json,.kiro/settings/mcp.json}"),
    Files("~/{.claude/settings.json,.gemini/settings.json,.continue/config.json,.continue/config.yaml}"),
    Files("{~,$CLAUDE_CONFIG_DIR}/.claude.json", only="mcpServers"),
    Files("{~/.codex,$CODEX_HOME}/config.toml"),
    Files("<config>/{Claude/claude_desktop_config.json,opencode/opencode.json,opencode/opencode.jsonc}"),
    # Editors
    Files(f"{_EDITORS}/{{settings.json,mcp.json,globalStorage/*/settings/*mcp_settings.json}}"),
    Files("~/{.vscode-server,.cursor-server}/data/Machine/settings.json"),
    Files("$XDG_CONFIG_HOME/{zed/settings.json,helix/languages.toml}"),
    Files("$XDG_CONFIG_HOME/nvim/{init.vim,init.lua,coc-settings.json}"),
    Files("~/{.vimrc,.vim/coc-settings.json,.emacs,.emacs.d/init.el}"),
    # Gradle and Maven
    Files("{~/.gradle,$GRADLE_USER_HOME}/gradle.properties"),
    Files("~/{.m2/toolchains.xml,.m2/settings.xml,.mavenrc}"),
)
_SERVERS = (".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".roo/mcp.json")
_AGENTS = (".gemini/settings.json", ".codex/config.toml", "opencode.json")
IN_A_PROJECT = (
    *(Files(name, has_base=True) for name in _SERVERS + _AGENTS),
    # These point at the project's own environment as a matter of course, so only a full path counts.
    Files(".vscode/settings.json"),
    Files(".zed/settings.json"),
)
PROJECT_CONFIGS = frozenset(files.pattern.partition("/")[0] for files in IN_A_PROJECT)

# Commands here count whatever PATH is, since cron's leaves them out.
COMMANDS = ("~/.local/bin", "~/bin")
# The system's own commands. Their links are followed, but their first lines are not read.
SYSTEM_COMMANDS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")

# Installed toolchains and tools, or links that stand for one.
INSTALLS = (
    "{~/.asdf,$ASDF_DATA_DIR,$XDG_DATA_HOME/mise,$MISE_DATA_DIR}/installs/*/*",
    "{~/.nvm,$NVM_DIR,$XDG_CONFIG_HOME/nvm}/versions/node/*",
    "{~/.fnm,$FNM_DIR,$XDG_DATA_HOME/fnm,~/Library/Application Support/fnm}/node-versions/*/installation",
    "{~/.nodenv,$NODENV_ROOT,~/.pyenv,$PYENV_ROOT,~/.rbenv,$RBENV_ROOT,~/.jenv,$JENV_ROOT}/versions/*",
    "{~/.rustup,$RUSTUP_HOME}/toolchains/*",
    "{~/.sdkman,$SDKMAN_DIR}/candidates/*/*",
    "{~/.jdks,~/Library/Java/JavaVirtualMachines,/Library/Java/JavaVirtualMachines}/*",
    "{$XDG_DATA_HOME/uv/tools,$UV_TOOL_DIR,$XDG_DATA_HOME/pipx/venvs,~/.local/pipx/venvs,$PIPX_HOME/venvs}/*",
    "$XDG_CONFIG_HOME/yarn/link/{*,@*/*}",
)
# Beside those, the Python environments that serve no one project. An editable install leads out of them.
ENVIRONMENTS = (
    "{~/.local,~/.virtualenvs/*,$WORKON_HOME/*,~/.conda/envs/*}",
    "~/{miniconda3,anaconda3,miniforge3,micromamba}{,/envs/*}",
)
# Dotfiles that are links into a checkout. In home itself, only those that lead to files count.
DOTFILES = ("$XDG_CONFIG_HOME", "~")
# Where a package manager links a package for global use, beside the toolchains.
PREFIXES = (
    "{/usr,/usr/local,/opt/homebrew,~/.local,~/.npm-global,$NPM_CONFIG_PREFIX}/lib",
    "{~/.bun/install/global,$XDG_CONFIG_HOME/yarn/global}",
    "{$PNPM_HOME,$XDG_DATA_HOME/pnpm,~/Library/pnpm}/global/*",
)
