"""What the tests of readers share."""

import io

import openpyxl


def edges(model):
    return {(source, target): sign for source, target, sign in model.edges.to_numpy()}


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()
