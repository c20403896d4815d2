from tools.pictures import FOLDER, files

for name, svg in files().items():
    (FOLDER / name).write_text(svg, encoding="utf-8")
