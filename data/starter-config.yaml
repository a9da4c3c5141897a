# Every section is optional. docs/reference/settings.md lists them all.

# The first rule whose fields an asset has chooses its folder.
filing:
  - folder: /{brand}/{campaign}
  - { when: { type: image/* }, folder: /images/uncategorized, fallback: true }
  - folder: /other

# Your own vocabulary, with one term on each line.
# taxonomy: ./taxonomy.txt

# Without a rule, one person approves each asset.
# approval:
#   - { when: { type: video/* }, approvers: 2 }

# Renditions besides the preview and the thumbnail.
# renditions:
#   shop: { width: 1000, height: 1000, fit: contain, background: white }

# Your own steps.
# customSteps:
#   brandCheck: { after: enrich, module: ./steps/brand-check.js }

# Where approved assets go.
# publish:
#   site: { type: folder, path: ./public }
