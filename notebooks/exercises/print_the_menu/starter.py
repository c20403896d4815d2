from airflow.sdk import DAG, Asset, task

prices = Asset("ex_menu_prices")
delivery = Asset("ex_menu_delivery")
tasting = Asset("ex_menu_tasting")

with DAG("ex_menu", schedule=[prices, delivery, tasting], tags=["lesson-16"]):

    @task
    def print_menu():
        print("Printed a new menu")

    print_menu()

# One producer DAG for each asset, with the asset's name as its id. Do not change these.
for asset in (prices, delivery, tasting):
    with DAG(asset.name, tags=["lesson-16"]):

        @task(outlets=[asset])
        def update():
            print("Updated")

        update()
