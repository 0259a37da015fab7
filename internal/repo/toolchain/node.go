package toolchain

var nodeManifests = []string{"package.json"}

// Node is the toolchain of JavaScript and TypeScript.
var Node = &Toolchain{
	Extensions:      []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
	OtherExtensions: []string{".vue", ".svelte"},
	Manifests:       nodeManifests,
	Managers: []Manager{
		PNPM,
		{
			Name:      "yarn",
			Manifests: nodeManifests,
			LockFiles: []string{"yarn.lock"},
			Install:   "yarn install",
			Test:      "yarn test",
		},
		{
			Name:      "bun",
			Manifests: nodeManifests,
			LockFiles: []string{"bun.lock", "bun.lockb"},
			Install:   "bun install",
			Test:      "bun run test", // `bun test` is bun's own runner, not the project's script
		},
		NPM,
	},
	OtherLockFiles: []string{"npm-shrinkwrap.json", "deno.lock"},
	Launchers:      []string{"npm", "npx", "pnpm", "yarn", "bun"},
	Artifacts: []Artifact{
		{Name: "node_modules", Kind: Packages},
		{Name: ".eslintcache", Kind: Disposable},
		{Name: ".nyc_output", Kind: Disposable},
		{Name: ".next", Kind: Output},
	},
	InstallPlaces: []string{".yarn", ".pnp.cjs", ".pnp.loader.mjs"},
	PathRecords:   []string{".modules.yaml", ".pnpm-workspace-state.json", ".pnpm-workspace-state-v1.json"},
	Tests: Tests{
		Names:          []string{`.*[.-](?:test|spec)\.[cm]?[jt]sx?`, `tests?\.[cm]?[jt]s`},
		Dirs:           []string{"__tests__", "__mocks__"},
		DataDirs:       []string{"__snapshots__", "__fixtures__"},
		DataExtensions: []string{".snap"},
		RunnerSettings: []string{
			`(?:jest|vitest|playwright|karma|cypress|ava)\.(?:config|conf|setup|workspace)\..*`,
			`\.mocharc.*`, `\.nycrc.*`, `\.c8rc.*`,
		},
		LinterSettings: []string{
			`\.eslintrc.*`, `\.eslintignore`, `eslint\.config\..*`, `biome\.jsonc?`, `\.prettierignore`,
		},
	},
	Home: Home{
		Installs: []string{
			".nvm", ".volta", ".local/share/fnm", ".local/share/pnpm", "Library/pnpm", ".cache/node/corepack",
			".cache/ms-playwright", "Library/Caches/ms-playwright", ".cache/puppeteer",
			CacheHome + "/Cypress", CacheHome + "/node-gyp",
		},
		InstallVariables: []string{
			"NVM_DIR", "VOLTA_HOME", "COREPACK_HOME", "PLAYWRIGHT_BROWSERS_PATH", "NODE_PATH", "NODE_EXTRA_CA_CERTS",
		},
		Caches: []Cache{
			PNPMStore,
			{Place: Place{Path: ".npm/_cacache"}, Opaque: true},
			{Place: Place{Path: CacheHome + "/pnpm"}, Opaque: true},
			{Place: Place{CacheHome + "/yarn", []string{"YARN_CACHE_FOLDER"}}, Opaque: true},
			{Place: Place{".bun/install/cache", []string{"BUN_INSTALL_CACHE_DIR"}}, Opaque: true},
			YarnCache,
		},
		Settings: []Place{
			{".npmrc", []string{"NPM_CONFIG_USERCONFIG", "npm_config_userconfig"}},
			{Path: ".yarnrc"},
			{Path: ".yarnrc.yml"},
			{Path: ".bunfig.toml"},
		},
		SystemSettings: []string{"/etc/npmrc"},
		Registries:     []string{"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"},
		Inherited:      []string{".npmrc", ".yarnrc", ".yarnrc.yml"},
		Credentials:    []string{".npmrc"},
		UnattendedEnv:  []string{"npm_config_update_notifier=false", "npm_config_confirm_modules_purge=false"},
		OfflineEnv:     []string{"npm_config_fetch_retries=0"},
	},
}

// The parts of [Node] that callers treat in a way of their own.
var (
	NPM = Manager{
		Name:          "npm",
		Manifests:     nodeManifests,
		LockFiles:     []string{"package-lock.json"},
		Install:       "npm install",
		Test:          "npm test",
		TestWorkspace: "npm test --workspaces --if-present",
	}
	PNPM = Manager{
		Name:          "pnpm",
		Manifests:     nodeManifests,
		LockFiles:     []string{"pnpm-lock.yaml"},
		Install:       "pnpm install",
		Test:          "pnpm test",
		TestWorkspace: "pnpm -r test",
	}
	YarnCache = Cache{Place: Place{Path: ".yarn/berry/cache"}, NeededBy: []string{".yarnrc.yml", ".pnp.cjs"}, Opaque: true}
	PNPMStore = Cache{
		Place: Place{
			Path:      BySystem(".local/share", "Library") + "/pnpm/store",
			Variables: []string{"npm_config_store_dir", "pnpm_config_store_dir"},
		},
		Opaque: true,
	}
)
